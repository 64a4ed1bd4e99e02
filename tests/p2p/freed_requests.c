/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always; WEFT_SINGLE_COPY=off */
/* Sends and receives whose requests were freed are complete once MPI_Finalize has returned. */
#include "ring.h"

int main(void)
{
    static int out[LARGE], small[SMALL], large[LARGE];
    MPI_Comm comm;
    MPI_Request requests[4];
    start_ring();
    MPI_Comm_dup(WORLD, &comm);
    MPI_Irecv(small, SMALL, MPI_INT, previous, 5, comm, &requests[0]);
    MPI_Irecv(large, LARGE, MPI_INT, previous, 6, WORLD, &requests[1]);
    if (rank == 1)
        sleep_ms(20);
    ramp(out, LARGE, rank + 1);
    MPI_Isend(out, LARGE, MPI_INT, next, 6, WORLD, &requests[2]);
    MPI_Isend(out, SMALL, MPI_INT, next, 5, comm, &requests[3]);
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);
    MPI_Comm_free(&comm);
    int result = finish();
    CHECK(is_ramp(small, SMALL, previous + 1) && is_ramp(large, LARGE, previous + 1));
    return result;
}
