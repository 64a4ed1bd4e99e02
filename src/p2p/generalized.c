/* Two events end a generalized request, in either order and on any threads: the program completes
 * it, and its handle is freed (by a wait, a test or MPI_Request_free). Each sets its bit in
 * `events`. Whichever comes second calls the program's free function and frees the object; the
 * first may not touch the object again. Waiters sleep on `signal`, an engine request. */
#include "p2p/generalized.h"

#include "core/error.h"
#include "p2p/handle.h"
#include "util/fatal.h"

#include <stdlib.h>

enum { COMPLETED = 1, FREED = 2 };

struct generalized {
    struct weft_operation operation;
    struct weft_generalized_callbacks callbacks;
    struct weft_request *signal;
    atomic_uint events;
};

static struct generalized *generalized_of(struct weft_operation *operation)
{
    return weft_container_of(operation, struct generalized, operation);
}

/* Returns the earlier events. Acquire and release: pairs with the other event's call. */
static unsigned record_event(struct generalized *self, unsigned event)
{
    return atomic_fetch_or_explicit(&self->events, event, memory_order_acq_rel);
}

static int callback_result(const char *name, int code)
{
    if (code == MPI_SUCCESS)
        return code;
    return weft_error(code, "the generalized request's %s function returned %d", name, code);
}

static int destroy(struct generalized *self)
{
    int code = self->callbacks.free(self->callbacks.state);
    free(self);
    return callback_result("free", code);
}

static bool test_generalized(struct weft_operation *operation, struct weft_request **awaited)
{
    *awaited = generalized_of(operation)->signal;
    return weft_request_done(*awaited);
}

static int report_generalized(struct weft_operation *operation, MPI_Status *status)
{
    const struct weft_generalized_callbacks *callbacks = &generalized_of(operation)->callbacks;
    MPI_Status answer = {};
    weft_status_fill_empty(&answer);
    int code = callbacks->query(callbacks->state, &answer);
    if (status != MPI_STATUS_IGNORE) {
        answer.MPI_ERROR = status->MPI_ERROR;
        *status = answer;
    }
    return callback_result("query", code);
}

static int cancel_generalized(struct weft_operation *operation)
{
    struct generalized *self = generalized_of(operation);
    bool complete = weft_request_done(self->signal);
    return callback_result("cancel", self->callbacks.cancel(self->callbacks.state, complete));
}

static int free_generalized(struct weft_operation *operation)
{
    struct generalized *self = generalized_of(operation);
    weft_request_abandon(self->signal);
    return record_event(self, FREED) & COMPLETED ? destroy(self) : MPI_SUCCESS;
}

static const struct weft_operation_kind generalized_kind = {
    .test = test_generalized,
    .report = report_generalized,
    .cancel = cancel_generalized,
    .free = free_generalized,
};

MPI_Request weft_generalized_create(const struct weft_generalized_callbacks *callbacks)
{
    struct generalized *self = weft_allocate(sizeof *self);
    *self = (struct generalized){
        .operation = {.kind = &generalized_kind},
        .callbacks = *callbacks,
        .signal = weft_request_create(),
    };
    return weft_operation_handle(&self->operation);
}

int weft_generalized_complete(MPI_Request handle)
{
    struct weft_operation *operation = weft_handle_operation(handle);
    if (!operation || operation->kind != &generalized_kind)
        return weft_error(MPI_ERR_REQUEST, "%p is not a generalized request", (void *)handle);

    /* The bit is set first, so that a woken waiter always comes second and frees the request. */
    struct generalized *self = generalized_of(operation);
    struct weft_request *signal = self->signal;
    unsigned earlier = record_event(self, COMPLETED);
    if (earlier & COMPLETED)
        return weft_error(MPI_ERR_REQUEST, "request %p is already complete", (void *)handle);
    weft_request_complete(signal);
    return earlier & FREED ? destroy(self) : MPI_SUCCESS;
}
