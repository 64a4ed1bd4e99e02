/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter; WEFT_SINGLE_COPY=off */
/* Threads make communicators, start traffic on them and free them before it is over. Often a rank
 * has freed one before the peer has sent anything on it. All of it completes. */
#include "check.h"

enum { THREADS = 3, MESSAGES = 6, LONGEST = 20000 };

static MPI_Comm parents[THREADS];
static int rounds, payload[LONGEST + MESSAGES];

static int length_of(int index)
{
    return index % 3 == 1 ? LONGEST : 1 + index;
}

static void use_once(MPI_Comm parent, int round, int *in)
{
    MPI_Comm comm;
    MPI_Request requests[2 * MESSAGES];
    MPI_Status statuses[2 * MESSAGES];
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Comm_dup(parent, &comm);
    for (int i = 0; i < MESSAGES; i++) {
        int tag = round % 2 && i >= round % MESSAGES ? MPI_ANY_TAG : i;
        MPI_Irecv(in + (size_t)i * LONGEST, LONGEST, MPI_INT, previous, tag, comm, &requests[i]);
    }
    if (round % size == rank)
        sched_yield();
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Request *send = &requests[MESSAGES + i];
        (i == 2 ? MPI_Issend : MPI_Isend)(payload + i, length_of(i), MPI_INT, next, i, comm, send);
        if (round % 3 == 0)
            MPI_Request_free(send);
    }
    MPI_Comm_free(&comm);
    MPI_Waitall(2 * MESSAGES, requests, statuses);
    for (int i = 0; i < MESSAGES; i++) {
        CHECK(statuses[i].MPI_TAG == i && int_count(&statuses[i]) == length_of(i));
        CHECK(is_ramp(in + (size_t)i * LONGEST, length_of(i), i));
    }
}

static void churn(int id)
{
    int *in = ints((size_t)MESSAGES * LONGEST);
    for (int round = 0; round < rounds; round++)
        use_once(parents[id], round, in);
    free(in);
}

int main(void)
{
    start(ANY_SIZE);
    ramp(payload, LONGEST + MESSAGES, 0);
    for (int id = 0; id < THREADS; id++)
        MPI_Comm_dup(WORLD, &parents[id]);
    rounds = sized(1000, 20000);
    run_threads(THREADS, churn);
    for (int id = 0; id < THREADS; id++)
        MPI_Comm_free(&parents[id]);
    return finish();
}
