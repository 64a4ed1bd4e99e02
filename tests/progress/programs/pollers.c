/* Prints the rank, and the index and CPUs of each of its pollers, of which it expects argv[1]. */
#include <glob.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool print_poller(int rank, long index)
{
    glob_t threads;
    char name[64], line[256], cpus[256];
    snprintf(name, sizeof name, "Name:\tweft-poller-%ld\n", index);
    if (glob("/proc/self/task/*/status", 0, nullptr, &threads) != 0)
        return false;
    bool found = false;
    for (size_t i = 0; i < threads.gl_pathc && !found; i++) {
        FILE *status = fopen(threads.gl_pathv[i], "r");
        if (!status)
            continue;
        found = fgets(line, sizeof line, status) && strcmp(line, name) == 0;
        while (found && fgets(line, sizeof line, status))
            if (sscanf(line, "Cpus_allowed_list: %255s", cpus) == 1)
                printf("%d %ld %s\n", rank, index, cpus);
        fclose(status);
    }
    globfree(&threads);
    return found;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long index = 0; argc > 1 && index < strtol(argv[1], nullptr, 10);)
        index += print_poller(rank, index); /* a thread names itself once it runs */
    return MPI_Finalize();
}
