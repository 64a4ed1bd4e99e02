/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter; WEFT_SINGLE_COPY=off */
/* Receives are cancelled, and probes look, while the messages arrive. Each receive either gets the
 * next message or is cancelled with its buffer untouched. One is cancelled by another thread while
 * its own waits. */
#include "check.h"

enum { STREAMS = 3, LONGEST = 12000, UNTOUCHED = -1 };

static int next, previous, messages, *payload;

static int length_of(int index)
{
    return index % 50 == 7 ? LONGEST : 1 + index % 30;
}

static void send_stream(int tag)
{
    for (int i = 0; i < messages; i++) {
        (i % 5 ? MPI_Send : MPI_Ssend)(payload + i, length_of(i), MPI_INT, next, tag, WORLD);
        compute(i % 4 * 3e-7);
    }
}

/* Returns whether it got message `index`. */
static bool try_receive(int *in, int tag, int index, int attempt)
{
    MPI_Request request;
    MPI_Status status;
    int found = false, cancelled;
    if (attempt % 3 == 0)
        MPI_Iprobe(previous, tag, WORLD, &found, &status);
    CHECK(!found || int_count(&status) == length_of(index));

    in[0] = UNTOUCHED;
    MPI_Irecv(in, LONGEST, MPI_INT, attempt % 2 ? MPI_ANY_SOURCE : previous, tag, WORLD, &request);
    for (int polls = attempt % 4, done; polls > 0; polls--)
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    if (cancelled)
        CHECK(in[0] == UNTOUCHED);
    else
        CHECK(int_count(&status) == length_of(index) && is_ramp(in, length_of(index), index));
    return !cancelled;
}

static void receive_stream(int tag)
{
    int *in = ints(LONGEST);
    for (int index = 0, attempt = 0; index < messages; attempt++) {
        if (try_receive(in, tag, index, attempt))
            index++;
        else if (attempt % 5 == 0)
            sched_yield();
    }
    free(in);
}

static atomic_int streams_running;

/* Wildcards that take nothing, though they change how the communicator is matched. */
static void peek(void)
{
    while (streams_running) {
        int found;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &status);
        CHECK(!found || (status.MPI_SOURCE == previous && status.MPI_TAG < STREAMS));
        sleep_ms(1);
    }
}

static void play_role(int id)
{
    if (id < STREAMS) {
        send_stream(id);
    } else if (id < 2 * STREAMS) {
        receive_stream(id - STREAMS);
        streams_running--;
    } else {
        peek();
    }
}

static MPI_Request unmatched;

static void wait_or_cancel(int id)
{
    MPI_Request own = unmatched;
    if (id == 1) {
        sleep_ms(2);
        MPI_Cancel(&own);
        return;
    }
    MPI_Status status;
    int cancelled;
    MPI_Wait(&own, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
}

int main(void)
{
    start(ANY_SIZE);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    messages = emulated ? 400 : full && native ? 50000 : 3000;
    payload = ramp(ints(messages + LONGEST), messages + LONGEST, 0);
    for (int peekers = 0; peekers < 2; peekers++) {
        streams_running = STREAMS;
        run_threads(2 * STREAMS + peekers, play_role);
    }
    for (int tag = 0; tag < 20; tag++) {
        MPI_Irecv(payload, 1, MPI_INT, previous, tag % 4 == 3 ? MPI_ANY_TAG : tag, WORLD,
                  &unmatched);
        run_threads(2, wait_or_cancel);
    }
    free(payload);
    return finish();
}
