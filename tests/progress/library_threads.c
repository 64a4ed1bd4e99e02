/* ranks: 2 */
/* also with: WEFT_PROGRESS=manual; WEFT_PROGRESS=dedicated WEFT_PROGRESS_THREADS=3 */
/* Each mode starts the threads that it says and no others, even for a moment, however many
 * communicators there are. They have names, block signals, outlast a fork, and end with MPI. Only
 * dedicated progress reads the topology. */
#include "check.h"
#include "stress/mode.h"

#include <dlfcn.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMMS = 100000, CHILDREN = 10, LARGE = 1 << 18 };

static atomic_int threads_started, topologies_read;

/* These two stand in front of the libraries' own. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument)
{
    threads_started++;
    void *real = dlsym(RTLD_DEFAULT, "__interceptor_pthread_create"); /* a sanitizer's */
    real = real ? real : dlsym(RTLD_NEXT, "pthread_create");
    typeof(&pthread_create) create = real;
    return create(thread, attributes, body, argument);
}

int hwloc_topology_init(void *topology)
{
    topologies_read++;
    return ((int (*)(void *))dlsym(RTLD_NEXT, "hwloc_topology_init"))(topology);
}

/* Whether a thread has this name, and if so, the signals that it blocks. */
static bool find_thread(const char *name, unsigned long long *blocked)
{
    glob_t threads;
    CHECK(glob("/proc/self/task/*/status", 0, nullptr, &threads) == 0);
    bool found = false;
    for (size_t i = 0; i < threads.gl_pathc && !found; i++) {
        FILE *status = fopen(threads.gl_pathv[i], "r");
        if (!status)
            continue;
        for (char line[256], word[32]; fgets(line, sizeof line, status);) {
            if (sscanf(line, "Name: %31s", word) == 1)
                found = strcmp(word, name) == 0;
            if (sscanf(line, "SigBlk: %31s", word) == 1)
                *blocked = strtoull(word, nullptr, 16);
        }
        fclose(status);
    }
    globfree(&threads);
    return found;
}

static void await_thread(const char *name)
{
    unsigned long long blocked = 0;
    while (!find_thread(name, &blocked))
        sleep_ms(1);
    const int signals[] = {SIGINT, SIGTERM, SIGALRM, SIGPROF, SIGCHLD, SIGUSR1, SIGRTMIN};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        CHECK(blocked >> (signals[i] - 1) & 1);
}

static void exchange(void)
{
    static int out[LARGE], in[LARGE];
    MPI_Sendrecv(ramp(out, LARGE, rank), LARGE, MPI_INT, 1 - rank, 0, in, LARGE, MPI_INT, 1 - rank,
                 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(is_ramp(in, LARGE, 1 - rank));
}

/* The child runs every exit handler and destructor, with none of the library's threads there. */
static void fork_a_child(void)
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        exit(5);
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 5);
}

static void make_many_comms(void)
{
    static MPI_Comm comms[COMMS];
    int count = native ? COMMS : COMMS / 100;
    for (int i = 0; i < count; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
    for (int i = 0; i < count; i++)
        MPI_Comm_free(&comms[i]);
}

int main(void)
{
    start(2);
    sigset_t own;
    pthread_sigmask(SIG_BLOCK, nullptr, &own);
    CHECK(!sigismember(&own, SIGUSR1));

    const char *setting = getenv("WEFT_PROGRESS_THREADS");
    int pollers = setting ? (int)strtol(setting, nullptr, 10) : 1;
    int count = progress_is("dedicated") ? pollers : progress_is("cooperative");
    char names[count + 1][32];
    for (int i = 0; i < count; i++) {
        snprintf(names[i], sizeof names[i],
                 progress_is("dedicated") ? "weft-poller-%d" : "weft-helper", i);
        await_thread(names[i]);
    }
    for (int i = 0; i < (native ? CHILDREN : 1); i++) {
        exchange();
        fork_a_child();
    }
    make_many_comms();
    exchange();
    unsigned long long blocked;
    for (int i = 0; i < count; i++)
        CHECK(find_thread(names[i], &blocked));

    int status = finish();
    CHECK(threads_started == count);
    CHECK(topologies_read == progress_is("dedicated"));
    for (int i = 0; i < count; i++)
        while (find_thread(names[i], &blocked)) /* a joined thread lingers in /proc for a moment */
            sleep_ms(1);
    return status;
}
