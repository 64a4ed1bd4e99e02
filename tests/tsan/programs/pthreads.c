/* A correct program, whose threads do all that MPI allows with the buffers of their requests. */
#include "support/check.h"

enum { THREADS = 4, ROUNDS = 12, LARGE = 40000, MANY = 300 };

static int next, previous;

static void exchange_in_a_ring(int thread)
{
    int *out = ints(LARGE), *in = ints(LARGE);
    for (int round = 0; round < ROUNDS; round++) {
        int count = round % 3 ? 1 + round : LARGE, done = 0;
        MPI_Request requests[2];
        MPI_Irecv(in, count, MPI_INT, previous, thread, WORLD, &requests[0]);
        MPI_Isend(ramp(out, count, round), count, MPI_INT, next, thread, WORLD, &requests[1]);
        CHECK(is_ramp(out, count, round)); /* a pending send's buffer may be read */
        while (round % 2 && !done)
            MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE);
        CHECK(!done || is_ramp(in, count, round));
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(is_ramp(in, count, round));
        MPI_Sendrecv_replace(in, count, MPI_INT, next, thread, previous, thread, WORLD,
                             MPI_STATUS_IGNORE);
        CHECK(is_ramp(in, count, round));
    }
    free(out);
    free(in);
}

/* The gaps of a datatype stay the program's. */
static void write_between_the_items(int thread)
{
    int *out = ramp(ints(LARGE), LARGE, 0), *in = ints(2 * LARGE);
    MPI_Datatype evens;
    MPI_Type_vector(LARGE, 1, 2, MPI_INT, &evens);
    MPI_Type_commit(&evens);
    MPI_Request receive;
    MPI_Recv_init(in, 1, evens, previous, thread, WORLD, &receive);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&receive);
        for (int item = 0; item < LARGE; item++)
            in[2 * item + 1] = round;
        MPI_Send(out, LARGE, MPI_INT, next, thread, WORLD);
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
        for (int item = 0; item < LARGE; item++)
            CHECK(in[2 * item] == item && in[2 * item + 1] == round);
    }
    MPI_Request_free(&receive);
    MPI_Type_free(&evens);
    free(out);
    free(in);
}

static int values[MANY];
static MPI_Request receives[MANY];

static void wait_for_anothers(int thread)
{
    for (int index = thread; index < MANY; index += THREADS) {
        MPI_Wait(&receives[index], MPI_STATUS_IGNORE);
        CHECK(values[index]++ == index);
    }
}

/* More than are watched at once. */
static void hand_requests_over(void)
{
    for (int index = 0; index < MANY; index++)
        MPI_Irecv(&values[index], 1, MPI_INT, previous, index, WORLD, &receives[index]);
    for (int index = 0; index < MANY; index++)
        MPI_Send(&index, 1, MPI_INT, next, index, WORLD);
    run_threads(THREADS, wait_for_anothers);
}

/* The reply shows that the freed send is over. */
static void reuse_without_waiting(int thread)
{
    int *out = ramp(ints(LARGE), LARGE, thread), *in = ints(LARGE);
    MPI_Request request;
    MPI_Isend(out, LARGE, MPI_INT, next, thread, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(in, LARGE, MPI_INT, previous, thread, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(nullptr, 0, MPI_INT, previous, MANY + thread, nullptr, 0, MPI_INT, next,
                 MANY + thread, WORLD, MPI_STATUS_IGNORE);
    CHECK(is_ramp(in, LARGE, thread));
    free(out);

    MPI_Irecv(in, LARGE, MPI_INT, previous, 2 * MANY, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(in);
}

/* A message between two threads of a process orders them. */
static void pass_a_baton(int thread)
{
    static int laps;
    if (thread > 0)
        MPI_Recv(nullptr, 0, MPI_INT, 0, thread, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(laps++ == thread);
    if (thread + 1 < THREADS)
        MPI_Send(nullptr, 0, MPI_INT, 0, thread + 1, MPI_COMM_SELF);
}

int main(void)
{
    start(ANY_SIZE);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    run_threads(THREADS, exchange_in_a_ring);
    run_threads(2, write_between_the_items);
    hand_requests_over();
    run_threads(THREADS, reuse_without_waiting);
    run_threads(THREADS, pass_a_baton);
    return finish();
}
