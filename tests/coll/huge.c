/* ranks: 2 */
/* Counts and displacements beyond 32 bits. Only the full form touches that much memory. */
#include "model.h"

#include <sys/mman.h>

static const MPI_Count length = (1LL << 32) + 12345, sample_step = 1000003;

static void check_far_blocks(uint8_t *buffer)
{
    const MPI_Count counts[] = {1, 1};
    const MPI_Aint places[] = {length - 1, 0};
    uint8_t own = (uint8_t)(rank + 1);
    MPI_Allgatherv_c(&own, 1, MPI_UINT8_T, buffer, counts, places, MPI_UINT8_T, WORLD);
    CHECK(buffer[length - 1] == 1 && buffer[0] == 2);
}

static void check_long_vectors(uint8_t *buffer)
{
    for (MPI_Count i = length - 1; rank == 0 && i >= 0; i -= sample_step)
        buffer[i] = (uint8_t)(1 + i % 100);
    MPI_Bcast_c(buffer, length, MPI_UINT8_T, 0, WORLD);
    MPI_Allreduce_c(MPI_IN_PLACE, buffer, length, MPI_UINT8_T, MPI_SUM, WORLD);
    for (MPI_Count i = length - 1; i >= 0; i -= sample_step)
        CHECK(buffer[i] == 2 * (1 + i % 100));
}

int main(void)
{
    start(2);
    uint8_t *buffer = mmap(nullptr, (size_t)length, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(buffer != MAP_FAILED);
    check_far_blocks(buffer);
    if (full && native)
        check_long_vectors(buffer);
    munmap(buffer, (size_t)length);
    return finish();
}
