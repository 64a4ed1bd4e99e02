/* ranks: 2 */
/* also with: WEFT_SINGLE_COPY=off */
/* Between large transfers both ranks put fresh pages at the same address, by munmap and mmap, by
 * mapping over them, by madvise or by mremap. No transfer reads or writes the pages that were there
 * before. */
#include "check.h"
#include <sys/mman.h>

enum { N = 1 << 19, BYTES = N * sizeof(int), WAYS = 5 };

static int *map(void *where, int flags)
{
    void *p =
        mmap(where, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    CHECK(p != MAP_FAILED);
    return p;
}

static int *replace(int *buf, int how)
{
    if (how == 0) {
        CHECK(munmap(buf, BYTES) == 0);
        return map(buf, 0); /* only a hint: a library thread may just have taken the address */
    }
    if (how == 1)
        return map(buf, MAP_FIXED);
    if (how == 2)
        CHECK(madvise(buf + N / 4, BYTES / 2, MADV_DONTNEED) == 0);
    if (how == 3)
        CHECK(mremap(map(nullptr, 0), BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, buf) == buf);
    return buf;
}

int main(void)
{
    start(2);
    int *buf = map(nullptr, 0);
    int turn = emulated ? WAYS + 1 : 20; /* rounds until the other rank sends */
    for (int round = 0; round < (emulated ? 2 : 6) * turn; round++) {
        int sender = round / turn % 2, skip = round % 3 * 1001, first = 1 + round * N;
        if (rank == sender) {
            MPI_Send(ramp(buf + skip, N - skip, first), N - skip, MPI_INT, 1 - rank, 0, WORLD);
        } else {
            MPI_Recv(buf + skip, N - skip, MPI_INT, sender, 0, WORLD, MPI_STATUS_IGNORE);
            CHECK(is_ramp(buf + skip, N - skip, first));
        }
        buf = replace(buf, (round + rank) % WAYS);
    }
    CHECK(munmap(buf, BYTES) == 0);
    return finish();
}
