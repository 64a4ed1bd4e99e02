/* Prints the rank and its MPI_APPNUM. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    int rank, found, *appnum;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
    printf("%d %d\n", rank, found ? *appnum : -1);
    return MPI_Finalize();
}
