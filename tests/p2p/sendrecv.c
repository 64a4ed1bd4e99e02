/* ranks: 1 2 3 */
/* also with: WEFT_SINGLE_COPY=off */
/* The four forms that send and receive in one call. */
#include "ring.h"

static int out[LARGE], in[2 * LARGE];

static void exchange(int count, bool blocking)
{
    MPI_Request request;
    MPI_Status status;
    ramp(out, count, rank);
    memset(in, 0, sizeof in);
    if (blocking) {
        MPI_Sendrecv(out, count, MPI_INT, next, rank, in, LARGE, MPI_INT, MPI_ANY_SOURCE,
                     MPI_ANY_TAG, WORLD, soiled(&status));
    } else {
        MPI_Isendrecv(out, count, MPI_INT, next, rank, in, LARGE, MPI_INT, previous, previous,
                      WORLD, &request);
        MPI_Wait(&request, soiled(&status));
    }
    CHECK(describes(&status, previous, previous, count) && is_ramp(in, count, previous));
}

/* Replaces every other int. */
static void replace(int count, bool blocking)
{
    MPI_Datatype alternate;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_Type_vector(count, 1, 2, MPI_INT, &alternate);
    MPI_Type_commit(&alternate);
    ramp(in, 2 * (size_t)count, rank);
    if (blocking)
        MPI_Sendrecv_replace(in, 1, alternate, next, 1, previous, 1, WORLD, soiled(&status));
    else
        MPI_Isendrecv_replace(in, 1, alternate, next, 1, previous, 1, WORLD, &request);
    MPI_Type_free(&alternate);
    for (int done = blocking; !done;)
        MPI_Test(&request, &done, soiled(&status));
    CHECK(describes(&status, previous, 1, count));
    for (int i = 0; i < 2 * count; i++)
        CHECK(in[i] == i + (i % 2 ? rank : previous));
}

/* A shift along a line, whose ends have no neighbour. */
static void shift(int count)
{
    MPI_Status status;
    int to = rank == size - 1 ? MPI_PROC_NULL : next, from = rank == 0 ? MPI_PROC_NULL : previous;
    MPI_Sendrecv_replace(ramp(in, count, rank), count, MPI_INT, to, 2, from, 2, WORLD, &status);
    CHECK(rank ? describes(&status, from, 2, count) : describes(&status, from, MPI_ANY_TAG, 0));
    CHECK(is_ramp(in, count, rank ? previous : 0));
}

/* The request is complete only once both halves are. */
static void send_outlasts_receive(void)
{
    MPI_Request request;
    MPI_Status status;
    int value, index;
    MPI_Isendrecv(ramp(out, LARGE, 3), LARGE, MPI_INT, next, 3, &value, 1, MPI_INT, previous, 4,
                  WORLD, &request);
    MPI_Ssend(&rank, 1, MPI_INT, next, 4, WORLD);
    CHECK(!is_complete(request));
    MPI_Barrier(WORLD);
    MPI_Recv(in, LARGE, MPI_INT, previous, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitany(1, &request, &index, &status);
    CHECK(describes(&status, previous, 4, 1) && value == previous && is_ramp(in, LARGE, 3));
}

/* Its copy of the data lives on for the send. */
static void abandon_replacing(void)
{
    MPI_Request request;
    MPI_Isendrecv_replace(ramp(out, LARGE, 5), LARGE, MPI_INT, next, 5, previous, 6, WORLD,
                          &request);
    MPI_Cancel(&request);
    MPI_Request_free(&request);
    MPI_Barrier(WORLD);
    MPI_Recv(in, LARGE, MPI_INT, previous, 5, WORLD, MPI_STATUS_IGNORE);
    CHECK(is_ramp(in, LARGE, 5));
}

static void truncated(int count)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    in[1] = -1;
    int code = MPI_Sendrecv(ramp(out, count, 8), count, MPI_INT, next, 7, in, 1, MPI_INT, previous,
                            7, WORLD, MPI_STATUS_IGNORE);
    CHECK(class_of(code) == MPI_ERR_TRUNCATE && in[0] == 8 && in[1] == -1);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

int main(void)
{
    start_ring();
    static const int counts[] = {0, SMALL, 5000, LARGE};
    for (int i = 0; i < 4; i++) {
        for (int blocking = 0; blocking < 2; blocking++) {
            exchange(counts[i], blocking);
            replace(counts[i], blocking);
        }
        shift(counts[i]);
    }
    send_outlasts_receive();
    abandon_replacing();
    truncated(SMALL);
    truncated(LARGE);
    return finish();
}
