/* Touches the buffer of a pending request: early MISTAKE TIMING INTS [late]. With "late" it does so
 * after the wait instead, which is correct. Rank 0 makes the mistake, and the last rank answers. */
#include "support/check.h"

#include <string.h>

static const char *mistake, *timing;
static int count, *buffer, *other;
static volatile int seen;

static bool is(const char *word, const char *name)
{
    return strcmp(word, name) == 0;
}

static bool sends(void)
{
    return strstr(mistake, "send") != nullptr;
}

__attribute__((noinline)) static void touch_buffer(int)
{
    if (sends())
        buffer[count - 2] = 0;
    else
        seen = buffer[count - 2];
}

__attribute__((noinline)) static void begin_request(MPI_Request *request)
{
    int peer = size - 1;
    if (is(mistake, "send")) {
        MPI_Isend(buffer, count, MPI_INT, peer, 0, WORLD, request);
    } else if (is(mistake, "synchronous-send")) {
        MPI_Issend(buffer, count, MPI_INT, peer, 0, WORLD, request);
    } else if (is(mistake, "persistent-send")) {
        MPI_Send_init(buffer, count, MPI_INT, peer, 0, WORLD, request);
        MPI_Start(request);
    } else if (is(mistake, "persistent-receive")) {
        MPI_Recv_init(buffer, count, MPI_INT, peer, 0, WORLD, request);
        MPI_Start(request);
    } else if (is(mistake, "strided-receive")) {
        MPI_Datatype evens;
        MPI_Type_vector(count / 2, 1, 2, MPI_INT, &evens);
        MPI_Type_commit(&evens);
        MPI_Irecv(buffer, 1, evens, peer, 0, WORLD, request);
        MPI_Type_free(&evens);
    } else if (is(mistake, "matched-receive")) {
        MPI_Message message;
        MPI_Mprobe(peer, 0, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Imrecv(buffer, count, MPI_INT, &message, request);
    } else if (is(mistake, "exchange")) {
        MPI_Isendrecv(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, buffer, count, MPI_INT, peer, 0, WORLD,
                      request);
    } else {
        MPI_Irecv(buffer, count, MPI_INT, peer, 0, WORLD, request);
    }
}

static void begin_answer(MPI_Request *request)
{
    if (rank != size - 1)
        return;
    if (sends())
        MPI_Irecv(other, count, MPI_INT, 0, 0, WORLD, request);
    else
        MPI_Isend(other, is(mistake, "strided-receive") ? count / 2 : count, MPI_INT, 0, 0, WORLD,
                  request);
}

static void poll_a_while(int)
{
    for (int round = 0, flag; round < 20; round++) {
        MPI_Iprobe(0, 1, WORLD, &flag, MPI_STATUS_IGNORE);
        sleep_ms(1);
    }
}

/* The wait for a later request must not pass for the wait for this one. */
static void finish_another_request(void)
{
    int value = 0, received;
    MPI_Request requests[2];
    MPI_Irecv(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    MPI_Isend(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Gives the copy time to happen, on the thread that the timing names. */
static void pass_time(void)
{
    if (is(timing, "this-thread-copies"))
        poll_a_while(0);
    else if (is(timing, "another-thread-copies"))
        run_threads(1, poll_a_while);
    else if (is(timing, "library-copies"))
        sleep_ms(20);
    finish_another_request();
}

int main(int argc, char **argv)
{
    CHECK(argc >= 4);
    mistake = argv[1], timing = argv[2], count = (int)strtol(argv[3], nullptr, 10);
    bool late = argc > 4, answers_last = is(timing, "before-the-copy");
    start(ANY_SIZE);
    buffer = ramp(ints(count), count, 0), other = ramp(ints(count), count, 0);

    MPI_Request request = MPI_REQUEST_NULL, answer = MPI_REQUEST_NULL;
    if (is(timing, "arrived-first"))
        begin_answer(&answer);
    MPI_Barrier(WORLD);
    if (rank == 0)
        begin_request(&request);
    if (!answers_last && !is(timing, "arrived-first"))
        begin_answer(&answer);
    pass_time();
    if (rank == 0 && !late && is(timing, "another-thread-touches"))
        run_threads(1, touch_buffer);
    else if (rank == 0 && !late)
        touch_buffer(0);
    MPI_Barrier(WORLD);
    if (answers_last)
        begin_answer(&answer);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0 && late)
        touch_buffer(0);
    MPI_Wait(&answer, MPI_STATUS_IGNORE);
    if (request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
    return finish();
}
