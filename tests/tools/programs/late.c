/* The other ranks call MPI_Init only once rank 0 has returned from it. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void)
{
    const char *rank = getenv("WEFT_RANK");
    while (rank && strcmp(rank, "0") != 0 && access("started", F_OK) != 0)
        usleep(1000);
    MPI_Init(nullptr, nullptr);
    mkdir("started", S_IRWXU);
    return MPI_Finalize();
}
