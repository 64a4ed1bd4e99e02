/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always */
/* A receive is cancelled unless it has matched, and so is a send that waits for its receive. */
#include "ring.h"

static int out[LARGE], in[LARGE];

static bool cancel_and_wait(MPI_Request *request, MPI_Status *status)
{
    MPI_Cancel(request);
    MPI_Wait(request, soiled(status));
    CHECK(*request == MPI_REQUEST_NULL);
    return was_cancelled(status);
}

/* The receives on either side of a cancelled one keep their order. */
static void among_others(int source, int tag, int victim)
{
    MPI_Request requests[3];
    MPI_Status status;
    int values[3] = {-1, -1, -1};
    for (int i = 0; i < 3; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, source, tag, WORLD, &requests[i]);
    CHECK(cancel_and_wait(&requests[victim], &status));
    MPI_Barrier(WORLD);
    for (int i = 0; i < 3; i++)
        if (i != victim)
            MPI_Send(&i, 1, MPI_INT, next, 4, WORLD);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 3; i++)
        CHECK(values[i] == (i == victim ? -1 : i));
}

static void too_late(int count)
{
    MPI_Request send, receive;
    MPI_Status status;
    MPI_Isend(ramp(out, count, rank), count, MPI_INT, next, 5, WORLD, &send);
    MPI_Probe(previous, 5, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(in, count, MPI_INT, previous, 5, WORLD, &receive);
    CHECK(!cancel_and_wait(&receive, &status));
    CHECK(describes(&status, previous, 5, count) && is_ramp(in, count, previous));
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

/* The sends on either side of a cancelled one arrive, and it does not. */
static void send_among_others(int count, int victim, int tag_to_receive)
{
    MPI_Request sends[3];
    MPI_Status status;
    ramp(out, LARGE, 0);
    for (int i = 0; i < 3; i++)
        MPI_Issend(out + i, count, MPI_INT, next, 6, WORLD, &sends[i]);
    MPI_Cancel(&sends[victim]);
    CHECK(cancel_and_wait(&sends[victim], &status));
    MPI_Barrier(WORLD);
    for (int i = 0; i < 3; i++) {
        if (i == victim)
            continue;
        MPI_Recv(in, count, MPI_INT, previous, tag_to_receive, WORLD, MPI_STATUS_IGNORE);
        CHECK(is_ramp(in, count, i));
    }
    MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
    MPI_Barrier(WORLD);
}

/* A send either is cancelled or arrives, whenever its receive is posted. */
static void send_races_receive(int count, bool receive_first)
{
    MPI_Request send, receive;
    MPI_Status status;
    if (receive_first) {
        MPI_Irecv(in, count, MPI_INT, previous, 8, WORLD, &receive);
        MPI_Barrier(WORLD);
    }
    MPI_Isend(ramp(out, count, 9), count, MPI_INT, next, 8, WORLD, &send);
    MPI_Cancel(&send);
    if (!receive_first)
        MPI_Irecv(in, count, MPI_INT, previous, 8, WORLD, &receive);
    MPI_Wait(&send, soiled(&status));
    int cancelled = was_cancelled(&status), never_comes;
    CHECK(!(cancelled && receive_first));
    MPI_Sendrecv(&cancelled, 1, MPI_INT, next, 9, &never_comes, 1, MPI_INT, previous, 9, WORLD,
                 MPI_STATUS_IGNORE);
    if (never_comes) {
        CHECK(cancel_and_wait(&receive, &status));
    } else {
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
        CHECK(is_ramp(in, count, 9));
    }
    MPI_Barrier(WORLD);
}

static void other_endings(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(in, 1, MPI_INT, previous, 7, WORLD, &request);
    MPI_Cancel(&request);
    CHECK(cancel_and_wait(&request, &status));

    MPI_Irecv(in, 1, MPI_INT, previous, 7, WORLD, &request);
    MPI_Cancel(&request);
    for (int done = false; !done;)
        MPI_Test(&request, &done, &status);
    CHECK(was_cancelled(&status));

    MPI_Irecv(in, 1, MPI_INT, previous, 7, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Request_free(&request);
    MPI_Barrier(WORLD);
    int value;
    MPI_Sendrecv(&rank, 1, MPI_INT, next, 7, &value, 1, MPI_INT, previous, 7, WORLD, &status);
    CHECK(value == previous && !was_cancelled(&status));

    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Irecv(in, 1, MPI_INT, previous, 7, comm, &request);
    MPI_Comm_free(&comm);
    CHECK(cancel_and_wait(&request, &status));
}

int main(void)
{
    start_ring();
    for (int pattern = 0; pattern < 4; pattern++)
        for (int victim = 0; victim < 3; victim++)
            among_others(pattern % 2 ? MPI_ANY_SOURCE : previous, pattern / 2 ? MPI_ANY_TAG : 4,
                         victim);
    for (int count = SMALL; count <= LARGE; count += LARGE - SMALL) {
        too_late(count);
        for (int variant = 0; variant < 6; variant++)
            send_among_others(count - 2, variant % 3, variant < 3 ? 6 : MPI_ANY_TAG);
        for (int round = 0; round < 50; round++)
            send_races_receive(count, round % 2);
    }
    other_endings();
    return finish();
}
