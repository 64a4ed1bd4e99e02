/* Sends 3,200 messages of 8 bytes from rank 0 to rank 1, for tools that count. Each batch has
 * arrived before it is received, so the functions named measured_* include no waiting. */
#include <mpi.h>
#include <stdint.h>
#include <unistd.h>

enum { BATCHES = 100, BATCH = 32, ARRIVAL_MICROSECONDS = 100000 };

static int64_t word;

__attribute__((noinline)) void measured_sends(void)
{
    for (int index = 0; index < BATCH; index++)
        MPI_Send(&word, 1, MPI_INT64_T, 1, 0, MPI_COMM_WORLD);
}

__attribute__((noinline)) void measured_receives(void)
{
    for (int index = 0; index < BATCH; index++)
        MPI_Recv(&word, 1, MPI_INT64_T, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(void)
{
    int rank;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int batch = 0; batch < BATCHES; batch++) {
        if (rank == 0) {
            MPI_Recv(nullptr, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            measured_sends();
        } else if (rank == 1) {
            MPI_Send(nullptr, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
            usleep(ARRIVAL_MICROSECONDS);
            measured_receives();
        }
    }
    return MPI_Finalize();
}
