/* ranks: 1 3 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter */
/* A probe describes the message that a receive would get; a matched probe also takes it. */
#include "ring.h"

enum { MESSAGES = 4 };
static const int tags[MESSAGES] = {7, 8, 7, 9}, counts[MESSAGES] = {LARGE, SMALL, 0, 900};
static int out[LARGE + MESSAGES], in[LARGE];
static MPI_Request sends[MESSAGES];

static void send_all(MPI_Comm comm)
{
    MPI_Barrier(comm);
    CHECK(nothing_waits(comm));
    MPI_Barrier(comm);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Isend(out + i, counts[i], MPI_INT, next, tags[i], comm, &sends[i]);
}

static bool is_message(const MPI_Status *status, int index)
{
    return describes(status, previous, tags[index], counts[index]);
}

static void expect_probe(int source, int tag, int index)
{
    MPI_Status status;
    MPI_Probe(source, tag, WORLD, soiled(&status));
    CHECK(is_message(&status, index));
    for (int found = false; !found;)
        MPI_Iprobe(source, tag, WORLD, &found, soiled(&status));
    CHECK(is_message(&status, index));
}

static void expect_receive(int tag, int index)
{
    MPI_Status status;
    MPI_Recv(in, LARGE, MPI_INT, previous, tag, WORLD, soiled(&status));
    CHECK(is_message(&status, index) && is_ramp(in, counts[index], index));
}

static MPI_Message take(int tag, int index, MPI_Comm comm)
{
    MPI_Message message;
    MPI_Status status;
    if (index % 2)
        MPI_Mprobe(MPI_ANY_SOURCE, tag, comm, &message, soiled(&status));
    for (int found = index % 2; !found;)
        MPI_Improbe(previous, tag, comm, &found, &message, soiled(&status));
    CHECK(is_message(&status, index));
    return message;
}

static void expect_matched(MPI_Message message, int index)
{
    MPI_Status status;
    MPI_Request request;
    if (index < 2) {
        MPI_Mrecv(in, LARGE, MPI_INT, &message, soiled(&status));
    } else {
        MPI_Imrecv(in, LARGE, MPI_INT, &message, &request);
        MPI_Wait(&request, soiled(&status));
    }
    CHECK(message == MPI_MESSAGE_NULL);
    CHECK(is_message(&status, index) && is_ramp(in, counts[index], index));
}

static void looking(void)
{
    send_all(WORLD);
    expect_probe(previous, 9, 3);
    expect_probe(MPI_ANY_SOURCE, 8, 1);
    expect_probe(previous, 7, 0);
    expect_probe(previous, MPI_ANY_TAG, 0);
    expect_receive(7, 0);
    expect_probe(MPI_ANY_SOURCE, MPI_ANY_TAG, 1);
    expect_probe(previous, 7, 2);
    for (int i = 1; i < MESSAGES; i++)
        expect_receive(MPI_ANY_TAG, i);
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
}

static void posted_receive_comes_first(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(in, LARGE, MPI_INT, previous, 7, WORLD, &request);
    send_all(WORLD);
    expect_probe(previous, 7, 2);
    MPI_Wait(&request, &status);
    CHECK(is_message(&status, 0));
    for (int i = 1; i < MESSAGES; i++)
        expect_receive(tags[i], i);
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
}

static void taking(void)
{
    send_all(WORLD);
    MPI_Message first = take(7, 0, WORLD);
    expect_probe(previous, 7, 2);
    MPI_Message second = take(MPI_ANY_TAG, 1, WORLD), last = take(9, 3, WORLD);
    expect_receive(MPI_ANY_TAG, 2);

    int found;
    MPI_Message none = first;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &none, MPI_STATUS_IGNORE);
    CHECK(!found && none == MPI_MESSAGE_NULL);
    expect_matched(last, 3);
    expect_matched(second, 1);
    expect_matched(first, 0);
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
}

static void messages_outlive_their_communicator(void)
{
    MPI_Comm comm;
    MPI_Message messages[MESSAGES];
    MPI_Comm_dup(WORLD, &comm);
    send_all(comm);
    for (int i = 0; i < MESSAGES; i++)
        messages[i] = take(tags[i], i, comm);
    MPI_Comm_free(&comm);
    for (int i = 0; i < MESSAGES; i++)
        expect_matched(messages[i], i);
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
}

int main(void)
{
    start_ring();
    ramp(out, LARGE + MESSAGES, 0);
    looking();
    posted_receive_comes_first();
    taking();
    messages_outlive_their_communicator();
    return finish();
}
