/* once NAME: one broadcast or allgather of 1 MiB. */
#include <mpi.h>
#include <string.h>

enum { BYTES = 1 << 20 };

int main(int argc, char **argv)
{
    static char data[BYTES];
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "bcast") == 0)
        MPI_Bcast(data, BYTES, MPI_BYTE, 1, MPI_COMM_WORLD);
    else
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, data, BYTES / size, MPI_BYTE, MPI_COMM_WORLD);
    return MPI_Finalize();
}
