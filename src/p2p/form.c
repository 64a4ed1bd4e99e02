#include "p2p/form.h"

#include "p2p/handle.h"
#include "util/fatal.h"

struct collective {
    struct weft_operation operation;
    struct weft_plan *plan;
    struct weft_request *signal; /* null while inactive */
    struct weft_sequel sequel;
};

static struct collective *collective_of(struct weft_operation *operation)
{
    return weft_container_of(operation, struct collective, operation);
}

static bool test_collective(struct weft_operation *operation, struct weft_request **awaited)
{
    *awaited = collective_of(operation)->signal;
    return weft_request_done(*awaited);
}

static int report_collective(struct weft_operation *operation, MPI_Status *)
{
    struct collective *self = collective_of(operation);
    int code = weft_plan_result(self->plan, self->signal);
    if (self->sequel.run) {
        self->sequel.run(self->sequel.state, code == MPI_SUCCESS);
        self->sequel.run = nullptr;
    }
    return code;
}

static int cancel_collective(struct weft_operation *operation)
{
    return weft_error_in(weft_request_context_id(collective_of(operation)->signal), MPI_ERR_REQUEST,
                         "a collective cannot be cancelled");
}

static int start_collective(struct weft_operation *operation)
{
    struct collective *self = collective_of(operation);
    self->signal = weft_plan_start(self->plan);
    return MPI_SUCCESS;
}

static void stop_collective(struct weft_operation *operation)
{
    struct collective *self = collective_of(operation);
    weft_request_release(self->signal);
    self->signal = nullptr;
}

static int free_collective(struct weft_operation *operation)
{
    struct collective *self = collective_of(operation);
    if (self->signal)
        stop_collective(operation);
    weft_plan_free(self->plan);
    free(self);
    return MPI_SUCCESS;
}

static const struct weft_operation_kind nonblocking_kind = {
    .test = test_collective,
    .report = report_collective,
    .cancel = cancel_collective,
    .free = free_collective,
    .must_complete = true,
};

static const struct weft_operation_kind persistent_kind = {
    .test = test_collective,
    .report = report_collective,
    .cancel = cancel_collective,
    .free = free_collective,
    .start = start_collective,
    .stop = stop_collective,
    .must_complete = true,
};

MPI_Request weft_form_request(struct weft_plan *plan, bool is_persistent, struct weft_sequel sequel)
{
    struct weft_request *signal = is_persistent ? nullptr : weft_plan_start(plan);
    struct collective *self = weft_allocate(sizeof *self);
    *self = (struct collective){
        .operation = {is_persistent ? &persistent_kind : &nonblocking_kind, is_persistent},
        .plan = plan,
        .signal = signal,
        .sequel = sequel};
    return weft_operation_handle(&self->operation);
}
