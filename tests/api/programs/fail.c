/* Makes the mistake that its argument names, on the last rank. The others wait for that rank. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static const char *mistake;

static int is(const char *name)
{
    return strcmp(mistake, name) == 0;
}

int main(int argc, char **argv)
{
    int rank, size;
    mistake = argv[1];
    if (is("before-init"))
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (is("errors-abort"))
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ABORT);
    if (is("no-communicator"))
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);

    if (rank == size - 1) {
        printf("last words\n");
        if (is("bad-rank") || is("errors-abort"))
            MPI_Send(&rank, 1, MPI_INT, 17, 0, MPI_COMM_WORLD);
        if (is("no-communicator"))
            MPI_Group_size(MPI_GROUP_NULL, &size);
        if (is("abort"))
            MPI_Abort(MPI_COMM_WORLD, 42);
        if (is("own-code")) {
            int code;
            MPI_Add_error_class(&code);
            MPI_Add_error_string(code, "the mesh is torn");
            MPI_Comm_call_errhandler(MPI_COMM_WORLD, code);
        }
    }
    MPI_Finalize();
    if (is("after-finalize"))
        MPI_Barrier(MPI_COMM_WORLD);
    if (is("init-again"))
        MPI_Init(&argc, &argv);
    return 0;
}
