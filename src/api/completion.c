/* The wait and test families. MPI_Request_get_status and its kin are the tests, except that they
 * leave the requests as they are. */
#include "api/api.h"
#include "core/error.h"
#include "p2p/handle.h"

/* The requests of one call. */
struct batch {
    int count;
    const MPI_Request *requests;
    MPI_Request *finishing; /* the same array, or NULL if the call only looks */
    bool polled;
};

static struct batch to_finish(int count, MPI_Request requests[])
{
    return (struct batch){.count = count, .requests = requests, .finishing = requests};
}

static struct batch to_inspect(int count, const MPI_Request requests[])
{
    return (struct batch){.count = count, .requests = requests};
}

static WEFT_COLD int blame_index(int index, int code)
{
    return weft_error(code, "at index %d, %s", index, weft_error_cause());
}

static int check_requests(const struct batch *batch, bool *any_active)
{
    *any_active = false;
    for (int i = 0; i < batch->count; i++) {
        int code = weft_handle_check(batch->requests[i]);
        if (code)
            return batch->count > 1 ? blame_index(i, code) : code;
        *any_active |= weft_handle_is_active(batch->requests[i]);
    }
    return MPI_SUCCESS;
}

/* For an active request. A call makes one round of progress, at its first incomplete request. */
static bool is_complete(struct batch *batch, int index)
{
    struct weft_request *awaited;
    if (weft_handle_test(batch->requests[index], &awaited))
        return true;
    if (batch->polled)
        return false;
    batch->polled = true;
    weft_engine_poll(awaited);
    return weft_handle_test(batch->requests[index], &awaited);
}

WEFT_INLINE int conclude(const struct batch *batch, int index, MPI_Status *status)
{
    if (batch->finishing)
        return weft_handle_finish(&batch->finishing[index], status);
    return weft_handle_report(batch->requests[index], status);
}

/* The MPI_ERROR fields are written only if the call returns MPI_ERR_IN_STATUS, and then all are. */
static WEFT_COLD void record_result(MPI_Status statuses[], int position, int code, bool first)
{
    if (statuses == MPI_STATUSES_IGNORE)
        return;
    for (int i = 0; first && i < position; i++)
        statuses[i].MPI_ERROR = MPI_SUCCESS;
    statuses[position].MPI_ERROR = code;
}

/* Concludes `count` requests: those at `indices`, or the first ones if that is NULL. One that
 * fails does not stop the rest, so no status says MPI_ERR_PENDING. The last failure chooses the
 * error handler and the message. */
WEFT_INLINE int conclude_many(const struct batch *batch, int count, const int indices[],
                              MPI_Status statuses[])
{
    bool failed = false;
    for (int i = 0; i < count; i++) {
        int index = indices ? indices[i] : i;
        MPI_Status *status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[i];
        int code = conclude(batch, index, status);
        if (weft_likely(!code && !failed))
            continue;
        if (weft_handle_check(batch->requests[index]))
            return blame_index(index, code);
        record_result(statuses, i, code, !failed);
        failed = true;
    }
    return failed ? MPI_ERR_IN_STATUS : MPI_SUCCESS;
}

/* ---- Tests ---- */

static int test_any(struct batch batch, int *index, int *flag, MPI_Status *status)
{
    bool any_active;
    int code = check_requests(&batch, &any_active);
    if (code)
        return code;
    for (int i = 0; i < batch.count; i++) {
        if (weft_handle_is_active(batch.requests[i]) && is_complete(&batch, i)) {
            *index = i;
            *flag = true;
            return conclude(&batch, i, status);
        }
    }
    *index = MPI_UNDEFINED;
    *flag = !any_active;
    if (!any_active)
        weft_status_fill_empty(status);
    return MPI_SUCCESS;
}

static int test_all(struct batch batch, int *flag, MPI_Status statuses[])
{
    bool any_active;
    int code = check_requests(&batch, &any_active);
    if (code)
        return code;
    for (int i = 0; i < batch.count; i++) {
        if (weft_handle_is_active(batch.requests[i]) && !is_complete(&batch, i)) {
            *flag = false;
            return MPI_SUCCESS;
        }
    }
    *flag = true;
    return conclude_many(&batch, batch.count, NULL, statuses);
}

static int test_some(struct batch batch, int *outcount, int indices[], MPI_Status statuses[])
{
    bool any_active;
    int code = check_requests(&batch, &any_active);
    if (code)
        return code;
    int complete = 0;
    for (int i = 0; i < batch.count; i++)
        if (weft_handle_is_active(batch.requests[i]) && is_complete(&batch, i))
            indices[complete++] = i;
    *outcount = any_active ? complete : MPI_UNDEFINED;
    return conclude_many(&batch, complete, indices, statuses);
}

int weft_api_test(MPI_Request *request, int *flag, MPI_Status *status)
{
    int index;
    return test_any(to_finish(1, request), &index, flag, status);
}

int weft_api_testany(int count, MPI_Request array_of_requests[], int *indx, int *flag,
                     MPI_Status *status)
{
    return test_any(to_finish(count, array_of_requests), indx, flag, status);
}

int weft_api_testall(int count, MPI_Request array_of_requests[], int *flag,
                     MPI_Status *array_of_statuses)
{
    return test_all(to_finish(count, array_of_requests), flag, array_of_statuses);
}

int weft_api_testsome(int incount, MPI_Request array_of_requests[], int *outcount,
                      int array_of_indices[], MPI_Status *array_of_statuses)
{
    return test_some(to_finish(incount, array_of_requests), outcount, array_of_indices,
                     array_of_statuses);
}

int weft_api_request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    int index;
    return test_any(to_inspect(1, &request), &index, flag, status);
}

int weft_api_request_get_status_any(int count, const MPI_Request array_of_requests[], int *indx,
                                    int *flag, MPI_Status *status)
{
    return test_any(to_inspect(count, array_of_requests), indx, flag, status);
}

int weft_api_request_get_status_all(int count, const MPI_Request array_of_requests[], int *flag,
                                    MPI_Status *array_of_statuses)
{
    return test_all(to_inspect(count, array_of_requests), flag, array_of_statuses);
}

int weft_api_request_get_status_some(int incount, const MPI_Request array_of_requests[],
                                     int *outcount, int array_of_indices[],
                                     MPI_Status *array_of_statuses)
{
    return test_some(to_inspect(incount, array_of_requests), outcount, array_of_indices,
                     array_of_statuses);
}

/* ---- Waits ---- */

int weft_api_wait(MPI_Request *request, MPI_Status *status)
{
    return weft_handle_finish(request, status);
}

/* Waiting for one request moves them all, so their order here does not matter. */
int weft_api_waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses)
{
    struct batch batch = to_finish(count, array_of_requests);
    return conclude_many(&batch, count, NULL, array_of_statuses);
}

int weft_api_waitany(int count, MPI_Request array_of_requests[], int *indx, MPI_Status *status)
{
    int flag;
    int code = weft_api_testany(count, array_of_requests, indx, &flag, status);
    if (code || flag)
        return code;
    *indx = weft_handle_wait_any(count, array_of_requests);
    return weft_handle_finish(&array_of_requests[*indx], status);
}

int weft_api_waitsome(int incount, MPI_Request array_of_requests[], int *outcount,
                      int array_of_indices[], MPI_Status *array_of_statuses)
{
    for (;;) {
        int code = weft_api_testsome(incount, array_of_requests, outcount, array_of_indices,
                                     array_of_statuses);
        if (code || *outcount != 0)
            return code;
        weft_handle_wait_any(incount, array_of_requests);
    }
}
