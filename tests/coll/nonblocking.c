/* ranks: 1 2 5 */
/* also with: WEFT_CHECKSUM=1 */
/* What only the nonblocking and persistent collectives can do: be under way together, outlive their
 * arguments' handles, start again, and go on while the program is elsewhere. */
#include "datatype/expect.h"
#include "stress/mode.h"

static int sum_of_ranks(void)
{
    return size * (size - 1) / 2;
}

/* Odd ranks wait in the opposite order, with a blocking call in the midst. */
static void check_many_at_once(int calls, int length)
{
    MPI_Request *requests = calloc(calls, sizeof(MPI_Request));
    int *data = ints((size_t)calls * length), one = 1;
    for (int call = 0; call < calls; call++) {
        int *block = ramp(data + (size_t)call * length, length, call + rank);
        if (call % 2)
            MPI_Ibcast(block, length, MPI_INT, call % size, WORLD, &requests[call]);
        else
            MPI_Iallreduce(MPI_IN_PLACE, block, length, MPI_INT, MPI_MAX, WORLD, &requests[call]);
    }
    MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(one == size);
    for (int step = 0; step < calls; step++) {
        int call = rank % 2 ? calls - 1 - step : step;
        MPI_Wait(&requests[call], MPI_STATUS_IGNORE);
        CHECK(is_ramp(data + (size_t)call * length, length,
                      call + (call % 2 ? call % size : size - 1)));
    }
    free(data);
    free(requests);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function
static void add_spaced(void *in, void *inout, int *count, MPI_Datatype *)
{
    for (size_t i = 0; i < (size_t)*count; i++)
        ((int *)inout)[2 * i] += ((int *)in)[2 * i];
}

/* Ranks start the two in different orders, which the standard allows. */
static void check_restarts_after_frees(int length)
{
    MPI_Comm comm;
    MPI_Datatype spaced;
    MPI_Op add;
    MPI_Request requests[2];
    int *in = ints(2 * (size_t)length), *out = ints(2 * (size_t)length), *all = ints(size), own = 0;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Op_create(add_spaced, true, &add);
    MPI_Allreduce_init(in, out, length, spaced, add, comm, MPI_INFO_NULL, &requests[0]);
    MPI_Allgather_init(&own, 1, MPI_INT, all, 1, MPI_INT, comm, MPI_INFO_NULL, &requests[1]);
    MPI_Type_free(&spaced);
    MPI_Op_free(&add);
    MPI_Comm_free(&comm);
    for (int round = 0; round < 5; round++) {
        own = round + rank;
        ramp(in, 2 * (size_t)length, own);
        MPI_Start(&requests[rank % 2]);
        MPI_Start(&requests[1 - rank % 2]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(is_ramp(all, size, round));
        for (int i = 0; i < 2 * length; i++)
            CHECK(out[i] == (i % 2 ? 0 : (i + round) * size + sum_of_ranks()));
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    free(in);
    free(out);
    free(all);
}

/* Rank 0 has a part in every round, and is in a receive until the others have finished. */
static void check_progress_in_another_call(void)
{
    MPI_Request request;
    int sum, word = 0;
    MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
    for (int other = 1; rank == 0 && other < size; other++)
        MPI_Recv(&word, 1, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
    for (int done = false; !done; sched_yield())
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (rank > 0)
        MPI_Send(&word, 1, MPI_INT, 0, 0, WORLD);
    CHECK(sum == sum_of_ranks());
}

static void check_progress_while_away(void)
{
    enum { LENGTH = 1 << 18 };
    MPI_Request request;
    int *data = ramp(ints(LENGTH), LENGTH, rank);
    MPI_Barrier(WORLD);
    if (rank > 0)
        sleep_ms(50);
    double took = -now();
    MPI_Iallreduce(MPI_IN_PLACE, data, LENGTH, MPI_INT, MPI_MAX, WORLD, &request);
    if (rank == 0)
        sleep_ms(1000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    took += now();
    DEMAND(rank == 0 || progress_is("manual") || took < 0.8, "waited %.2f s for rank 0", took);
    CHECK(is_ramp(data, LENGTH, size - 1));
    free(data);
}

/* An attribute that is set after the call is not copied. */
static void check_idup(void)
{
    enum { COPIES = 20 };
    MPI_Comm parent, copies[COPIES];
    MPI_Request requests[COPIES];
    int keyval, found, *value, numbers[COPIES];
    MPI_Comm_dup(WORLD, &parent);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keyval, nullptr);
    for (int i = 0; i < COPIES; i++) {
        MPI_Comm_set_attr(parent, keyval, &numbers[i]);
        MPI_Comm_idup(parent, &copies[i], &requests[i]);
    }
    MPI_Comm_free(&parent);
    MPI_Waitall(COPIES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COPIES; i++) {
        numbers[i] = i;
        MPI_Isend(&numbers[i], 1, MPI_INT, (rank + 1) % size, 0, copies[i], &requests[i]);
    }
    for (int i = COPIES, number; i-- > 0;) {
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 0, copies[i], MPI_STATUS_IGNORE);
        MPI_Comm_get_attr(copies[i], keyval, &value, &found);
        CHECK(number == i && found && value == &numbers[i]);
        MPI_Comm_free(&copies[i]);
    }
    MPI_Waitall(COPIES, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_free_keyval(&keyval);
}

static void check_refusals(void)
{
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    EXPECT_ERROR(MPI_Ibarrier(WORLD, nullptr), MPI_ERR_ARG, "request is NULL");
    MPI_Ibarrier(WORLD, &request);
    EXPECT_ERROR(MPI_Cancel(&request), MPI_ERR_REQUEST, "cannot be cancelled");
    EXPECT_ERROR(MPI_Request_free(&request), MPI_ERR_REQUEST, "while it is active");
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}

int main(void)
{
    start(ANY_SIZE);
    check_many_at_once(sized(2000, 50000), 1);
    check_many_at_once(6, scaled(200000));
    check_restarts_after_frees(3);
    check_restarts_after_frees(scaled(100000));
    check_progress_in_another_call();
    if (size > 1 && native)
        check_progress_while_away();
    check_idup();
    check_refusals();
    return finish();
}
