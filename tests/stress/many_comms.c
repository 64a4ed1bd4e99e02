/* ranks: 2 */
/* also with: WEFT_SPREAD=always */
/* Beyond the standard, which promises no number: 100,000 communicators are alive at once, and
 * each keeps its messages apart from the others, also from those a power of two away. */
#include "check.h"

enum { COMMS = 100000, STRIDE = 256, BATCH = COMMS / STRIDE + 1 };
static MPI_Comm comm[COMMS];

/* One message on every STRIDE-th communicator, all with one tag, received in reverse. */
static void exchange(int first)
{
    MPI_Request req[BATCH];
    int out[BATCH], n = 0, got;
    for (int i = first; i < scaled(COMMS); i += STRIDE, n++) {
        out[n] = i;
        MPI_Isend(&out[n], 1, MPI_INT, 1 - rank, 0, comm[i], &req[n]);
    }
    for (int k = n - 1; k >= 0; k--) {
        MPI_Recv(&got, 1, MPI_INT, 1 - rank, 0, comm[out[k]], MPI_STATUS_IGNORE);
        CHECK(got == out[k]);
    }
    for (int k = 0; k < n; k++)
        MPI_Wait(&req[k], MPI_STATUS_IGNORE);
}

int main(void)
{
    int made = 0;
    start(2);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    while (made < scaled(COMMS) && MPI_Comm_dup(WORLD, &comm[made]) == MPI_SUCCESS)
        MPI_Comm_set_errhandler(comm[made++], MPI_ERRORS_ARE_FATAL);
    CHECK(made == scaled(COMMS));
    for (int first = 0; first < STRIDE; first++)
        exchange(first);
    for (int i = 0; i < scaled(COMMS); i++)
        CHECK(MPI_Comm_free(&comm[i]) == MPI_SUCCESS);
    return finish();
}
