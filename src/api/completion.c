/* The wait and test families. MPI_Request_get_status and its kin are the tests, except that they
 * leave the requests as they are. */
#include "api/api.h"
#include "core/error.h"
#include "p2p/handle.h"
#include "progress/failure.h"
#include "transports/net/hold.h"

/* The requests of one call. Each call passes over them a fixed number of times. */
struct batch {
    int count;
    MPI_Request *requests;
    bool finishes; /* false if the call only looks */
};

static struct batch to_finish(int count, MPI_Request requests[])
{
    return (struct batch){count, requests, true};
}

static struct batch to_inspect(int count, const MPI_Request requests[])
{
    return (struct batch){count, (MPI_Request *)requests, false};
}

WEFT_INLINE int check_request(struct batch batch, int index)
{
    int code = weft_handle_check(batch.requests[index]);
    if (weft_likely(!code) || batch.count == 1)
        return code;
    return weft_error(code, "at index %d, %s", index, weft_error_cause());
}

/* ---- Concluding: reporting on a request, and finishing it if the call does that ---- */

WEFT_INLINE int conclude(struct batch batch, int index, MPI_Status *status)
{
    if (batch.finishes)
        return weft_handle_finish(&batch.requests[index], status);
    return weft_handle_report(batch.requests[index], status);
}

/* Some of a batch's requests, each with its status. */
struct selection {
    int count;
    const int *indices; /* null selects the first `count` */
    MPI_Status *statuses;
};

WEFT_INLINE int index_at(struct selection selection, int position)
{
    return selection.indices ? selection.indices[position] : position;
}

WEFT_INLINE int conclude_at(struct batch batch, struct selection selection, int position)
{
    if (selection.statuses == MPI_STATUSES_IGNORE)
        return conclude(batch, index_at(selection, position), MPI_STATUS_IGNORE);
    return conclude(batch, index_at(selection, position), &selection.statuses[position]);
}

/* A failure does not stop the rest, so no status says MPI_ERR_PENDING. Only here are the MPI_ERROR
 * fields written. The last failure chooses the error handler and the message. */
static WEFT_COLD int conclude_after_failure(struct batch batch, struct selection selection,
                                            int failed, int failure)
{
    for (int i = 0; i < selection.count; i++) {
        int code = check_request(batch, index_at(selection, i));
        if (code)
            return code;
        if (i >= failed)
            code = i == failed ? failure : conclude_at(batch, selection, i);
        if (selection.statuses != MPI_STATUSES_IGNORE)
            selection.statuses[i].MPI_ERROR = code;
    }
    return MPI_ERR_IN_STATUS;
}

WEFT_INLINE int conclude_many(struct batch batch, struct selection selection)
{
    for (int i = 0; i < selection.count; i++) {
        int code = conclude_at(batch, selection, i);
        if (weft_unlikely(code))
            return conclude_after_failure(batch, selection, i, code);
    }
    return MPI_SUCCESS;
}

/* ---- Tests ---- */

enum finding { INACTIVE, PENDING, COMPLETE, INVALID };

/* Where one call has made progress so far. */
struct polled {
    bool at_all;
    uint64_t lanes;
    bool in_vain; /* the network has failed */
};

/* Polls, unless the call has already been to the lanes that this request depends on. */
WEFT_INLINE bool poll_once(const struct weft_request *awaited, struct polled *polled)
{
    uint64_t lanes = awaited ? weft_request_lanes(awaited) : 0;
    if (polled->at_all && !(lanes & ~polled->lanes))
        return false;
    weft_engine_poll(awaited);
    *polled = (struct polled){true, polled->lanes | lanes, weft_failure_is_declared()};
    return true;
}

WEFT_INLINE enum finding examine(struct batch batch, int index, struct polled *polled)
{
    MPI_Request request = batch.requests[index];
    if (check_request(batch, index))
        return INVALID;
    if (!weft_handle_is_active(request))
        return INACTIVE;
    struct weft_request *awaited;
    if (weft_handle_test(request, &awaited))
        return COMPLETE;
    if (poll_once(awaited, polled) && weft_handle_test(request, &awaited))
        return COMPLETE;
    return weft_unlikely(polled->in_vain) && weft_handle_give_up(request) ? COMPLETE : PENDING;
}

WEFT_INLINE int test_any(struct batch batch, int *index, int *flag, MPI_Status *status)
{
    weft_holds_release_own();
    struct polled polled = {};
    bool any_pending = false;
    for (int i = 0; i < batch.count; i++) {
        enum finding finding = examine(batch, i, &polled);
        if (finding == INVALID)
            return MPI_ERR_REQUEST;
        if (finding == COMPLETE) {
            *index = i;
            *flag = true;
            return conclude(batch, i, status);
        }
        any_pending |= finding == PENDING;
    }
    *index = MPI_UNDEFINED;
    *flag = !any_pending;
    if (!any_pending)
        weft_status_fill_empty(status);
    return MPI_SUCCESS;
}

WEFT_INLINE int test_all(struct batch batch, int *flag, MPI_Status statuses[])
{
    weft_holds_release_own();
    struct polled polled = {};
    *flag = false;
    for (int i = 0; i < batch.count; i++) {
        enum finding finding = examine(batch, i, &polled);
        if (finding == INVALID)
            return MPI_ERR_REQUEST;
        if (finding == PENDING)
            return MPI_SUCCESS;
    }
    *flag = true;
    return conclude_many(batch, (struct selection){batch.count, nullptr, statuses});
}

WEFT_INLINE int test_some(struct batch batch, int *outcount, int indices[], MPI_Status statuses[])
{
    weft_holds_release_own();
    struct polled polled = {};
    bool any_active = false;
    int complete = 0;
    for (int i = 0; i < batch.count; i++) {
        enum finding finding = examine(batch, i, &polled);
        if (finding == INVALID)
            return MPI_ERR_REQUEST;
        if (finding == COMPLETE)
            indices[complete++] = i;
        any_active |= finding != INACTIVE;
    }
    *outcount = any_active ? complete : MPI_UNDEFINED;
    return conclude_many(batch, (struct selection){complete, indices, statuses});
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
    weft_holds_release_own();
    return weft_handle_finish(request, status);
}

/* Waiting for one request moves them all, so their order here does not matter. */
int weft_api_waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses)
{
    weft_holds_release_own();
    struct batch batch = to_finish(count, array_of_requests);
    if (array_of_statuses == MPI_STATUSES_IGNORE) /* the usual case gets a loop of its own */
        return conclude_many(batch, (struct selection){count, nullptr, MPI_STATUSES_IGNORE});
    return conclude_many(batch, (struct selection){count, nullptr, array_of_statuses});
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
