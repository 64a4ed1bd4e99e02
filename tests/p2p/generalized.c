/* ranks: 1 */
/* When each callback of a generalized request runs, and what becomes of its result. */
#include "ring.h"

static struct task {
    int queries, frees, cancels;
    int query_result, free_result, cancel_result;
    bool cancelled;
} task;

static int query(void *state, MPI_Status *status)
{
    CHECK(state == &task && task.frees == 0);
    task.queries++;
    MPI_Status_set_source(status, 11);
    MPI_Status_set_tag(status, 12);
    MPI_Status_set_elements(status, MPI_INT, 13);
    MPI_Status_set_cancelled(status, task.cancelled);
    return task.query_result;
}

static int release(void *state)
{
    CHECK(state == &task);
    task.frees++;
    return task.free_result;
}

static int cancel(void *state, int complete)
{
    CHECK(state == &task);
    task.cancels++;
    task.cancelled = !complete;
    return task.cancel_result;
}

static MPI_Request begin(struct task behaviour)
{
    MPI_Request request;
    task = behaviour;
    CHECK(MPI_Grequest_start(query, release, cancel, &task, &request) == MPI_SUCCESS);
    return request;
}

static void complete_then_wait(void)
{
    MPI_Status status;
    int flag;
    MPI_Request request = begin((struct task){});
    MPI_Test(&request, &flag, &status);
    CHECK(!flag && task.queries == 0);
    MPI_Grequest_complete(request);
    CHECK(class_of(MPI_Grequest_complete(request)) == MPI_ERR_REQUEST);
    MPI_Request_get_status(request, &flag, soiled(&status));
    CHECK(flag && describes(&status, 11, 12, 13) && task.queries == 1 && task.frees == 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(request == MPI_REQUEST_NULL && task.queries == 2 && task.frees == 1);
}

static void free_in_either_order(void)
{
    MPI_Request request = begin((struct task){}), copy = request;
    MPI_Request_free(&request);
    CHECK(request == MPI_REQUEST_NULL && task.frees == 0);
    MPI_Grequest_complete(copy);
    CHECK(task.frees == 1 && task.queries == 0);

    request = begin((struct task){});
    MPI_Grequest_complete(request);
    CHECK(task.frees == 0);
    MPI_Request_free(&request);
    CHECK(task.frees == 1 && task.queries == 0);
}

static void cancelling(bool in_time)
{
    MPI_Status status;
    MPI_Request request = begin((struct task){});
    if (in_time)
        MPI_Cancel(&request);
    CHECK(!is_complete(request));
    MPI_Grequest_complete(request);
    if (!in_time)
        MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    CHECK(task.cancels == 1 && was_cancelled(&status) == in_time);
}

static void failing_callbacks(void)
{
    MPI_Request request =
        begin((struct task){.query_result = MPI_ERR_IO, .cancel_result = MPI_ERR_ACCESS});
    CHECK(class_of(MPI_Cancel(&request)) == MPI_ERR_ACCESS);
    MPI_Grequest_complete(request);
    CHECK(class_of(MPI_Wait(&request, MPI_STATUS_IGNORE)) == MPI_ERR_IO && task.frees == 1);

    MPI_Status status;
    request = begin((struct task){.free_result = MPI_ERR_QUOTA});
    MPI_Grequest_complete(request);
    CHECK(class_of(MPI_Waitall(1, &request, &status)) == MPI_ERR_IN_STATUS);
    CHECK(class_of(status.MPI_ERROR) == MPI_ERR_QUOTA && request == MPI_REQUEST_NULL);
}

int main(void)
{
    start(1);
    let_errors_return();
    complete_then_wait();
    free_in_either_order();
    cancelling(true);
    cancelling(false);
    failing_callbacks();
    return finish();
}
