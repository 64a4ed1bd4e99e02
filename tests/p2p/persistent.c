/* ranks: 1 3 */
/* also with: WEFT_SPREAD=always */
/* Persistent requests: restarting, order, being inactive, cancelling, and what they keep alive. */
#include "ring.h"

static int out[2 * LARGE], in[2 * LARGE];

static void free_all(int count, MPI_Request requests[])
{
    for (int i = 0; i < count; i++) {
        MPI_Request_free(&requests[i]);
        CHECK(requests[i] == MPI_REQUEST_NULL);
    }
}

/* Each start reads the buffer afresh, and MPI_Startall goes in order. */
static void restart(void)
{
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Recv_init(in, LARGE, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Recv_init(in + LARGE, LARGE, MPI_INT, previous, MPI_ANY_TAG, WORLD, &requests[1]);
    MPI_Send_init(out, LARGE, MPI_INT, next, 1, WORLD, &requests[2]);
    MPI_Ssend_init(out + LARGE, SMALL, MPI_INT, next, 2, WORLD, &requests[3]);
    for (int round = 0; round < 50; round++) {
        ramp(out, LARGE + SMALL, round + rank);
        MPI_Startall(4, requests);
        MPI_Waitall(4, requests, statuses);
        CHECK(describes(&statuses[0], previous, 1, LARGE));
        CHECK(describes(&statuses[1], previous, 2, SMALL));
        CHECK(is_ramp(in, LARGE + SMALL, round + previous));
    }
    free_all(4, requests);
}

static void inactive(void)
{
    MPI_Request request;
    MPI_Status status;
    int flag, index, count;
    MPI_Recv_init(in, 1, MPI_INT, previous, 0, WORLD, &request);
    MPI_Request original = request;
    MPI_Wait(&request, soiled(&status));
    CHECK(is_empty(&status));
    MPI_Test(&request, &flag, soiled(&status));
    CHECK(flag && is_empty(&status));
    MPI_Waitany(1, &request, &index, soiled(&status));
    CHECK(index == MPI_UNDEFINED && is_empty(&status));
    MPI_Waitsome(1, &request, &count, &index, &status);
    CHECK(count == MPI_UNDEFINED && request == original);
    free_all(1, &request);
}

static void cancel_and_restart(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Recv_init(in, 1, MPI_INT, previous, 3, WORLD, &request);
    MPI_Start(&request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    CHECK(was_cancelled(&status));
    MPI_Barrier(WORLD);
    MPI_Start(&request);
    MPI_Send(&rank, 1, MPI_INT, next, 3, WORLD);
    MPI_Wait(&request, &status);
    CHECK(describes(&status, previous, 3, 1) && in[0] == previous);
    free_all(1, &request);
}

/* The send is freed while it is active, too. */
static void outlive_arguments(void)
{
    MPI_Comm comm;
    MPI_Datatype alternate;
    MPI_Request requests[2];
    MPI_Comm_dup(WORLD, &comm);
    MPI_Type_vector(LARGE, 1, 2, MPI_INT, &alternate);
    MPI_Type_commit(&alternate);
    MPI_Recv_init(in, LARGE, MPI_INT, previous, 0, comm, &requests[0]);
    MPI_Send_init(ramp(out, sizeof out / sizeof *out, rank), 1, alternate, next, 0, comm,
                  &requests[1]);
    MPI_Type_free(&alternate);
    MPI_Comm_free(&comm);

    MPI_Startall(2, requests);
    free_all(1, &requests[1]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    for (int i = 0; i < LARGE; i++)
        CHECK(in[i] == previous + 2 * i);
    free_all(1, requests);
}

int main(void)
{
    start_ring();
    restart();
    inactive();
    cancel_and_restart();
    outlive_arguments();
    return finish();
}
