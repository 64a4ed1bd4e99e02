/* ranks: 256 */
/* An all-to-all and the other logarithmic collectives, with far more ranks than cores. */
#include "model.h"

enum { RANKS = 256, BLOCK = 4 };

/* The v form is never relayed, so every rank talks to every other. */
static void check_direct(void)
{
    static int out[RANKS], in[RANKS], ones[RANKS], places[RANKS];
    for (int i = 0; i < RANKS; i++) {
        out[i] = i * RANKS + rank;
        ones[i] = 1;
    }
    ramp(places, RANKS, 0);
    MPI_Alltoallv(out, ones, places, MPI_INT, in, ones, places, MPI_INT, WORLD);
    CHECK(is_ramp(in, RANKS, rank * RANKS));
}

int main(void)
{
    start(RANKS);
    static int out[RANKS][BLOCK], in[RANKS][BLOCK], ranks[RANKS];
    for (int i = 0; i < RANKS; i++)
        ramp(out[i], BLOCK, (rank * RANKS + i) * BLOCK);
    MPI_Alltoall(out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, WORLD);
    for (int i = 0; i < RANKS; i++)
        CHECK(is_ramp(in[i], BLOCK, (i * RANKS + rank) * BLOCK));

    if (native)
        check_direct();

    MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, WORLD);
    CHECK(is_ramp(ranks, RANKS, 0));

    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(sum == RANKS * (RANKS - 1) / 2);
    MPI_Scan(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(sum == rank * (rank + 1) / 2);
    return finish();
}
