/* ranks: 4 */
/* Links trade blocks, and never quite evenly. One rank must not make new ones for ever while
 * another discards them: each new page would be a fault. */
#include "check.h"
#include "mode.h"

enum { LENGTH = 128 << 10, ROUNDS = 1500, MOST_FAULTS = 16000 };

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

int main(void)
{
    static double terms[LENGTH], sums[LENGTH];
    if (!native || !transport_is("shm"))
        return SKIP;
    start(4);
    long before = page_faults();
    for (int round = 0; round < ROUNDS; round++) {
        terms[round] = rank;
        MPI_Allreduce(terms, sums, LENGTH, MPI_DOUBLE, MPI_SUM, WORLD);
        CHECK(sums[round] == 0 + 1 + 2 + 3);
    }
    long faults = page_faults() - before;
    DEMAND(faults < MOST_FAULTS, "%ld page faults", faults);
    return finish();
}
