/* ranks: 1 */
/* Beyond the standard: a call that tests many requests makes progress for all of them, and so
 * finds a message that has come for any one within a few calls. */
#include "ring.h"

enum { COMMS = 8, MOST_CALLS = 3 };

int main(void)
{
    start(1);
    MPI_Comm comms[COMMS];
    MPI_Request requests[COMMS];
    for (int i = 0; i < COMMS; i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, comms[i], &requests[i]);
    }
    for (int i = COMMS - 1; i >= 0; i--) {
        int index = -1, done = 0;
        MPI_Send(NULL, 0, MPI_INT, 0, 0, comms[i]);
        for (int calls = 0; calls < MOST_CALLS && !done; calls++) {
            if (i % 2)
                MPI_Testany(COMMS, requests, &index, &done, MPI_STATUS_IGNORE);
            else
                MPI_Testsome(COMMS, requests, &done, &index, MPI_STATUSES_IGNORE);
        }
        CHECK(done == 1 && index == i);
        MPI_Comm_free(&comms[i]);
    }
    return finish();
}
