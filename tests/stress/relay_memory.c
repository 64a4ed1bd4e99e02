/* ranks: 3 */
/* Bulk messages pass one way along a chain of ranks. Links trade blocks, and those must not pile up
 * at the end of the chain: the job's shared memory stays within what its links may hold. */
#include "check.h"

enum { LENGTH = 4000, MESSAGES = 20000 };

int main(void)
{
    static int data[LENGTH];
    start(3);
    double before = peak_mib();
    for (int i = 0; i < scaled(MESSAGES); i++) {
        if (rank == 0)
            ramp(data, LENGTH, i);
        else
            MPI_Recv(data, LENGTH, MPI_INT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank < 2)
            MPI_Send(data, LENGTH, MPI_INT, rank + 1, 0, WORLD);
        else
            CHECK(is_ramp(data, LENGTH, i));
        if (i % 16 == 0) /* so that no unexpected messages pile up instead */
            MPI_Barrier(WORLD);
    }
    double growth = peak_mib() - before;
    DEMAND(growth < 16, "grew by %.0f MiB", growth);
    return finish();
}
