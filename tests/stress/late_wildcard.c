/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter */
/* Threads spread a communicator over lanes. Then comes one ordered stream of many tags, and only
 * in the middle of it the first MPI_ANY_TAG: it and all that follow get the oldest message left.
 * Long stretches without wildcards lie between, so that the communicator spreads again. */
#include "check.h"

enum { THREADS = 3, STREAM = 600, TAGS = 67, LONGEST = 9000, WARM_UP_TAG = 1000 };

static MPI_Comm comm;
static int next, previous, warm_up_messages, stream[STREAM + LONGEST];

static int tag_of(int index)
{
    return index * 5 % TAGS;
}

static int length_of(int index)
{
    return index % 97 == 3 ? LONGEST : 1 + index % 20;
}

static void warm_up(int id)
{
    for (int i = 0; i < warm_up_messages; i++) {
        int got, tag = WARM_UP_TAG + id;
        MPI_Sendrecv(&i, 1, MPI_INT, next, tag, &got, 1, MPI_INT, previous, tag, comm,
                     MPI_STATUS_IGNORE);
        CHECK(got == i);
        if (i % 8 == 0)
            sched_yield();
    }
}

static MPI_Request sends[STREAM];
static int sent, exact_receives;

/* Each part of the stream comes from a new thread. */
static void send_part(int)
{
    for (int end = sent + STREAM / 6; sent < end; sent++)
        MPI_Isend(stream + sent, length_of(sent), MPI_INT, next, tag_of(sent), comm, &sends[sent]);
}

static void send_stream(void)
{
    for (sent = 0; sent < STREAM;)
        run_threads(1, send_part);
    MPI_Waitall(STREAM, sends, MPI_STATUSES_IGNORE);
}

static void receive_stream(void)
{
    static int in[LONGEST];
    for (int i = 0; i < STREAM; i++) {
        MPI_Status status;
        int tag = i < exact_receives || i % 11 == 10 ? tag_of(i) : MPI_ANY_TAG;
        if (i % 3 == 0) {
            MPI_Probe(previous, tag, comm, &status);
            CHECK(status.MPI_TAG == tag_of(i));
        }
        MPI_Recv(in, LONGEST, MPI_INT, i % 2 ? previous : MPI_ANY_SOURCE, tag, comm, &status);
        CHECK(status.MPI_TAG == tag_of(i) && int_count(&status) == length_of(i));
        CHECK(is_ramp(in, length_of(i), i));
    }
}

static void send_or_receive(int id)
{
    if (id == 0)
        send_stream();
    else
        receive_stream();
}

int main(void)
{
    start(ANY_SIZE);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    ramp(stream, STREAM + LONGEST, 0);
    for (int life = 0; life < sized(8, 100); life++) {
        MPI_Comm_dup(WORLD, &comm);
        for (int round = 0; round < 5; round++) {
            warm_up_messages = 100 << round;
            run_threads(THREADS, warm_up);
            exact_receives = (life * 5 + round) * 37 % STREAM;
            run_threads(2, send_or_receive);
        }
        MPI_Comm_free(&comm);
    }
    return finish();
}
