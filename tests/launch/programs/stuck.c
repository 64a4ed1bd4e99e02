/* stuck [HOW CODE]: prints "RANK PROCESS", then waits for a message that never comes. Given
 * arguments, rank 1 ends instead: HOW is signal, abort or exit. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void end(const char *how, int code)
{
    if (strcmp(how, "signal") == 0)
        raise(code);
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, code);
    _Exit(code);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("%d %d\n", rank, getpid());
    fflush(stdout);
    if (argc == 3 && rank == 1)
        end(argv[1], (int)strtol(argv[2], nullptr, 10));
    MPI_Recv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return EXIT_FAILURE;
}
