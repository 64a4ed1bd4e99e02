/* Changes the buffer of a send that is pending, under the default error handler. */
#include <mpi.h>
#include <stddef.h>

int main(void)
{
    static char out[1 << 20], in[sizeof out];
    MPI_Request send;
    MPI_Init(nullptr, nullptr);
    MPI_Isend(out, sizeof out, MPI_BYTE, 0, 7, MPI_COMM_WORLD, &send);
    out[5] = 1;
    MPI_Recv(in, sizeof in, MPI_BYTE, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
