/* ranks: 2 */
/* 100,000 communicators at once, made by several threads, each with a message of its own. */
#include "support/check.h"

enum { THREADS = 4, EACH = 25000 };

static MPI_Comm parents[THREADS], comms[THREADS][EACH];

static void make(int id)
{
    for (int i = 0; i < EACH; i++)
        MPI_Comm_dup(i % 2 ? comms[id][i - 1] : parents[id], &comms[id][i]);
}

/* All have the same tag, and are received in the opposite order. */
static void exchange(int id)
{
    int *values = ramp(ints(EACH), EACH, id * EACH);
    MPI_Request *requests = calloc(EACH, sizeof(MPI_Request));
    CHECK(requests);
    for (int i = 0; i < EACH; i++)
        MPI_Isend(&values[i], 1, MPI_INT, 1 - rank, 0, comms[id][i], &requests[i]);
    for (int i = EACH - 1, received; i >= 0; i--) {
        MPI_Recv(&received, 1, MPI_INT, 1 - rank, 0, comms[id][i], MPI_STATUS_IGNORE);
        CHECK(received == values[i]);
    }
    MPI_Waitall(EACH, requests, MPI_STATUSES_IGNORE);
    free(requests);
    free(values);
}

static void free_anothers(int id)
{
    for (int i = 0; i < EACH; i++)
        MPI_Comm_free(&comms[(id + 1) % THREADS][i]);
}

int main(void)
{
    start(2);
    for (int id = 0; id < THREADS; id++)
        MPI_Comm_dup(WORLD, &parents[id]);
    for (int round = 0; round < sized(1, 10); round++) {
        run_threads(THREADS, make);
        run_threads(THREADS, exchange);
        run_threads(THREADS, free_anothers);
    }
    DEMAND(peak_mib() < 400, "the communicators took %.0f MiB", peak_mib());
    for (int id = 0; id < THREADS; id++)
        MPI_Comm_free(&parents[id]);
    return finish();
}
