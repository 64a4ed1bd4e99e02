#include "p2p/handle.h"

#include "core/error.h"
#include "progress/failure.h"
#include "progress/stall.h"
#include "util/fatal.h"

#include <stdlib.h>

static_assert(+MPI_ANY_SOURCE == +WEFT_ANY_SOURCE && +MPI_ANY_TAG == +WEFT_ANY_TAG,
              "wildcards reach the engine unchanged");

/* ---- The operations that are over as soon as they start ---- */

static bool test_finished(struct weft_operation *, struct weft_request **)
{
    return true;
}

static int report_null_receive(struct weft_operation *, MPI_Status *status)
{
    weft_status_fill_blank(status, MPI_PROC_NULL);
    return MPI_SUCCESS;
}

static int free_nothing(struct weft_operation *)
{
    return MPI_SUCCESS;
}

static const struct weft_operation_kind finished_send_kind = {
    .test = test_finished,
    .free = free_nothing,
};

static const struct weft_operation_kind null_receive_kind = {
    .test = test_finished,
    .report = report_null_receive,
    .free = free_nothing,
};

const struct weft_operation weft_finished_send = {.kind = &finished_send_kind};
const struct weft_operation weft_finished_null_receive = {.kind = &null_receive_kind};

/* ---- Any request ---- */

int weft_plain_fault(const struct weft_request *request)
{
    const struct weft_outcome *outcome = &request->outcome;
    if (outcome->fault == WEFT_FAULT_NETWORK)
        return weft_error_check_network(weft_request_context_id(request));
    if (outcome->fault == WEFT_FAULT_DAMAGED)
        return weft_error_damaged(request);
    if (outcome->fault == WEFT_FAULT_REFUSED)
        return weft_error_in(weft_request_context_id(request), MPI_ERR_RMA_RANGE,
                             "the %zu bytes are not all in regions that rank %d has attached",
                             request->offered, outcome->source);
    return weft_error_in(weft_request_context_id(request), MPI_ERR_TRUNCATE,
                         "the message from rank %d with tag %d has %zu bytes, but the receive "
                         "buffer holds %zu",
                         outcome->source, outcome->tag, request->offered, outcome->bytes);
}

int weft_handle_report(MPI_Request handle, MPI_Status *status)
{
    if (!weft_handle_is_active(handle)) {
        weft_status_fill_empty(status);
        return MPI_SUCCESS;
    }
    struct weft_operation *operation = weft_handle_operation(handle);
    if (!operation)
        return weft_plain_report((struct weft_request *)handle, status);
    weft_status_fill_blank(status, MPI_ANY_SOURCE);
    return operation->kind->report ? operation->kind->report(operation, status) : MPI_SUCCESS;
}

int weft_handle_cancel(MPI_Request handle)
{
    struct weft_operation *operation = weft_handle_operation(handle);
    if (operation)
        return operation->kind->cancel ? operation->kind->cancel(operation) : MPI_SUCCESS;
    weft_request_cancel((struct weft_request *)handle);
    return MPI_SUCCESS;
}

int weft_handle_free(MPI_Request handle)
{
    if (!weft_handle_is_plain(handle)) {
        struct weft_operation *operation = weft_handle_operation(handle);
        return operation ? operation->kind->free(operation) : MPI_SUCCESS;
    }
    struct weft_request *request = (struct weft_request *)handle;
    if (weft_request_done(request))
        weft_request_release(request);
    else
        weft_request_abandon(request);
    return MPI_SUCCESS;
}

int weft_handle_finish_other(MPI_Request *handle, MPI_Status *status)
{
    int code = weft_handle_check(*handle);
    if (code)
        return code;
    if (!weft_handle_is_active(*handle))
        return weft_handle_report(*handle, status);

    weft_handle_wait_any(1, handle);
    code = weft_handle_report(*handle, status);
    struct weft_operation *operation = weft_handle_operation(*handle);
    if (operation->kind->stop) {
        operation->kind->stop(operation);
        operation->inactive = true;
        return code;
    }
    *handle = MPI_REQUEST_NULL;
    int free_code = operation->kind->free(operation);
    return free_code ? free_code : code;
}

/* ---- Waiting ---- */

bool weft_handle_give_up(MPI_Request handle)
{
    for (struct weft_request *awaited; !weft_handle_test(handle, &awaited);)
        if (!awaited || !weft_failure_give_up(awaited))
            return false;
    return true;
}

static int wait_any_using(int count, const MPI_Request handles[], struct weft_request *awaited[])
{
    struct weft_stall_timer timer __attribute__((cleanup(weft_stall_end))) = {};
    for (size_t round = 0;; round++) {
        size_t named = 0;
        bool must_poll = false;
        for (int i = 0; i < count; i++) {
            if (!weft_handle_is_active(handles[i]))
                continue;
            if (weft_handle_test(handles[i], &awaited[named]))
                return i;
            if (awaited[named])
                named++;
            else
                must_poll = true;
        }
        if (must_poll) {
            for (size_t index = 0; index < named; index++)
                weft_failure_give_up(awaited[index]);
            weft_stall_check(&timer, awaited, named);
            weft_engine_idle(named ? awaited[round % named] : nullptr, round);
        } else if (named == 1) {
            weft_request_wait(awaited[0]);
        } else {
            weft_request_wait_any(awaited, named);
        }
    }
}

int weft_handle_wait_any(int count, const MPI_Request handles[])
{
    enum { ON_STACK = 128 };
    if (count <= ON_STACK) {
        struct weft_request *awaited[ON_STACK];
        return wait_any_using(count, handles, awaited);
    }
    struct weft_request **awaited = weft_allocate((size_t)count * sizeof(struct weft_request *));
    int index = wait_any_using(count, handles, awaited);
    free((void *)awaited);
    return index;
}
