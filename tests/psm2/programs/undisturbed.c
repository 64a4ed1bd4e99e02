/* undisturbed [kill]: MPI leaves the CPU binding and the signals as it found them. Each rank prints
 * which of libpsm2 and libfabric it has loaded, and how many of PSM2's files it has mapped. */
#include "../../support/check.h"

#include <signal.h>
#include <string.h>

struct surroundings {
    cpu_set_t cpus;
    void (*handlers[NSIG])(int);
    bool blocked[NSIG];
};

static void look(struct surroundings *seen)
{
    sigset_t mask;
    CHECK(sched_getaffinity(0, sizeof seen->cpus, &seen->cpus) == 0);
    CHECK(pthread_sigmask(SIG_BLOCK, nullptr, &mask) == 0);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        seen->handlers[number] = sigaction(number, nullptr, &action) ? SIG_ERR : action.sa_handler;
        seen->blocked[number] = sigismember(&mask, number) == 1;
    }
}

static void check_against(const struct surroundings *before)
{
    struct surroundings after;
    look(&after);
    CHECK(CPU_EQUAL(&before->cpus, &after.cpus));
    for (int number = 1; number < NSIG; number++) {
        CHECK(before->handlers[number] == after.handlers[number]);
        CHECK(before->blocked[number] == after.blocked[number]);
    }
}

static int count_mappings(const char *name)
{
    char line[512];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    while (fgets(line, sizeof line, maps))
        count += strstr(line, name) != nullptr;
    CHECK(fclose(maps) == 0);
    return count;
}

/* The library moves to the first CPU while it loads. */
static void bind_to_last_cpu(void)
{
    cpu_set_t cpus;
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    for (int cpu = 0; CPU_COUNT(&cpus) > 1; cpu++)
        CPU_CLR(cpu, &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

int main(int argc, char **)
{
    struct surroundings before;
    bind_to_last_cpu();
    CHECK(signal(SIGBUS, _Exit) != SIG_ERR);
    look(&before);
    start(ANY_SIZE);
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(sum == size * (size - 1) / 2);
    check_against(&before);
    if (argc > 1 && rank == 0)
        CHECK(raise(SIGKILL) == 0);
    printf("libpsm2 %d, libfabric %d, files %d\n", count_mappings("/libpsm2.so") > 0,
           count_mappings("/libfabric.so") > 0, count_mappings("/psm2_shm."));
    int status = finish();
    check_against(&before);
    return status;
}
