/* ranks: 1 */
/* also with: WEFT_SPREAD=always */
/* The wait, test and get-status families. The rank sends to itself, and so decides what is done. */
#include "ring.h"

enum { COUNT = 5, HOLE = 2, NOT_WRITTEN = 0x55555555 };

static MPI_Request requests[COUNT];
static MPI_Status statuses[COUNT];
static int values[COUNT], indices[COUNT];

/* Request i receives tag i; one is null. */
static void post_all(void)
{
    for (int i = 0; i < COUNT; i++) {
        soiled(&statuses[i]);
        values[i] = -1;
        requests[i] = MPI_REQUEST_NULL;
        if (i != HOLE)
            MPI_Irecv(&values[i], 1, MPI_INT, 0, i, WORLD, &requests[i]);
    }
}

static void deliver(int index, int count)
{
    int payload[] = {index, index};
    MPI_Send(payload, count, MPI_INT, 0, index, WORLD);
    for (int done = false; !done;)
        MPI_Request_get_status(requests[index], &done, MPI_STATUS_IGNORE);
}

static bool reports(const MPI_Status *status, int index)
{
    return describes(status, 0, index, 1) && values[index] == index &&
           status->MPI_ERROR == NOT_WRITTEN;
}

static int live_requests(void)
{
    int live = 0;
    for (int i = 0; i < COUNT; i++)
        live += requests[i] != MPI_REQUEST_NULL;
    return live;
}

static void none_active(int count)
{
    MPI_Status *status = statuses;
    int flag, index, outcount;
    MPI_Waitany(count, requests, &index, soiled(status));
    CHECK(index == MPI_UNDEFINED && is_empty(status));
    MPI_Testany(count, requests, &index, &flag, soiled(status));
    CHECK(flag && index == MPI_UNDEFINED && is_empty(status));
    MPI_Request_get_status_any(count, requests, &index, &flag, soiled(status));
    CHECK(flag && index == MPI_UNDEFINED && is_empty(status));
    MPI_Waitsome(count, requests, &outcount, indices, statuses);
    CHECK(outcount == MPI_UNDEFINED);
    MPI_Testsome(count, requests, &outcount, indices, statuses);
    CHECK(outcount == MPI_UNDEFINED);
    MPI_Testall(count, requests, &flag, soiled(status));
    CHECK(flag && (count == 0 || is_empty(status)));
    MPI_Waitall(count, requests, soiled(status));
    CHECK(count == 0 || is_empty(status));
    MPI_Request_get_status(MPI_REQUEST_NULL, &flag, soiled(status));
    CHECK(flag && is_empty(status));
}

static void none_complete(void)
{
    int flag, index, outcount;
    MPI_Test(&requests[0], &flag, statuses);
    CHECK(!flag);
    MPI_Testany(COUNT, requests, &index, &flag, statuses);
    CHECK(!flag && index == MPI_UNDEFINED);
    MPI_Testsome(COUNT, requests, &outcount, indices, statuses);
    CHECK(outcount == 0 && live_requests() == COUNT - 1);
}

static void one_at_a_time(void)
{
    MPI_Status status;
    int flag, index;
    post_all();
    none_complete();
    deliver(3, 1);
    MPI_Request_get_status_any(COUNT, requests, &index, &flag, soiled(&status));
    CHECK(flag && index == 3 && reports(&status, 3) && live_requests() == 4);
    MPI_Testany(COUNT, requests, &index, &flag, soiled(&status));
    CHECK(flag && index == 3 && reports(&status, 3) && requests[3] == MPI_REQUEST_NULL);
    deliver(4, 1);
    MPI_Waitany(COUNT, requests, &index, soiled(&status));
    CHECK(index == 4 && reports(&status, 4) && requests[4] == MPI_REQUEST_NULL);
    deliver(0, 1);
    deliver(1, 1);
    MPI_Test(&requests[1], &flag, soiled(&status));
    CHECK(flag && reports(&status, 1));
    MPI_Wait(&requests[0], soiled(&status));
    CHECK(reports(&status, 0) && live_requests() == 0);
}

static void some_at_a_time(void)
{
    int outcount;
    post_all();
    deliver(4, 1);
    deliver(1, 1);
    MPI_Request_get_status_some(COUNT, requests, &outcount, indices, statuses);
    CHECK(outcount == 2 && indices[0] == 1 && indices[1] == 4 && live_requests() == 4);
    MPI_Testsome(COUNT, requests, &outcount, indices, soiled(statuses));
    CHECK(outcount == 2 && indices[0] == 1 && indices[1] == 4 && live_requests() == 2);
    CHECK(reports(&statuses[0], 1) && reports(&statuses[1], 4));
    deliver(0, 1);
    deliver(3, 1);
    MPI_Waitsome(COUNT, requests, &outcount, indices, MPI_STATUSES_IGNORE);
    CHECK(outcount == 2 && indices[0] == 0 && indices[1] == 3 && live_requests() == 0);
}

static void all_or_nothing(void)
{
    int flag;
    post_all();
    deliver(0, 1);
    deliver(1, 1);
    deliver(4, 1);
    MPI_Testall(COUNT, requests, &flag, statuses);
    CHECK(!flag && live_requests() == 4);
    MPI_Request_get_status_all(COUNT, requests, &flag, statuses);
    CHECK(!flag);
    deliver(3, 1);
    MPI_Request_get_status_all(COUNT, requests, &flag, statuses);
    CHECK(flag && reports(&statuses[0], 0) && live_requests() == 4);
    MPI_Testall(COUNT, requests, &flag, soiled(statuses));
    CHECK(flag && live_requests() == 0);
    for (int i = 0; i < COUNT; i++)
        CHECK(i == HOLE ? is_empty(&statuses[i]) : reports(&statuses[i], i));
}

static void post_with_a_failure_at_one(void)
{
    post_all();
    for (int i = 0; i < COUNT; i++)
        if (i != HOLE)
            deliver(i, i == 1 ? 2 : 1);
}

static void check_failure_at_one(int code, int reported)
{
    CHECK(class_of(code) == MPI_ERR_IN_STATUS && live_requests() == 0);
    for (int i = 0; i < reported; i++)
        CHECK(class_of(statuses[i].MPI_ERROR) == (i == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
}

/* These go to the handler of the request's communicator; that of MPI_COMM_SELF stays fatal. */
static void failures(void)
{
    int flag, index, outcount;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    post_with_a_failure_at_one();
    check_failure_at_one(MPI_Waitall(COUNT, requests, statuses), COUNT);
    post_with_a_failure_at_one();
    check_failure_at_one(MPI_Testall(COUNT, requests, &flag, statuses), COUNT);
    post_with_a_failure_at_one();
    check_failure_at_one(MPI_Waitsome(COUNT, requests, &outcount, indices, statuses), COUNT - 1);
    CHECK(flag && outcount == COUNT - 1);
    post_with_a_failure_at_one();
    check_failure_at_one(MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE), 0);

    post_with_a_failure_at_one();
    for (int i = 0; i < COUNT - 1; i++) {
        int code = MPI_Waitany(COUNT, requests, &index, statuses);
        CHECK(class_of(code) == (index == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
    }
    CHECK(live_requests() == 0);
}

int main(void)
{
    start(1);
    one_at_a_time();
    none_active(0);
    none_active(COUNT);
    some_at_a_time();
    all_or_nothing();
    failures();
    return finish();
}
