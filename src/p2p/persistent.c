#include "p2p/persistent.h"

#include "core/error.h"
#include "util/fatal.h"

#include <stdlib.h>

struct persistent {
    struct weft_operation operation;
    MPI_Request transfer; /* MPI_REQUEST_NULL while inactive */
    struct weft_comm *comm;
    struct weft_buffer buffer;
    enum weft_mode mode;
    int peer;
    int tag;
};

static struct persistent *persistent_of(struct weft_operation *operation)
{
    return weft_container_of(operation, struct persistent, operation);
}

static bool test_persistent(struct weft_operation *operation, struct weft_request **awaited)
{
    return weft_handle_test(persistent_of(operation)->transfer, awaited);
}

static int report_persistent(struct weft_operation *operation, MPI_Status *status)
{
    return weft_handle_report(persistent_of(operation)->transfer, status);
}

static int cancel_persistent(struct weft_operation *operation)
{
    return weft_handle_cancel(persistent_of(operation)->transfer);
}

static int start_persistent(struct weft_operation *operation)
{
    struct persistent *self = persistent_of(operation);
    int code = weft_p2p_start_pending(self->mode, self->comm, &self->buffer, self->peer, self->tag,
                                      &self->transfer);
    return code ? weft_error_in(self->comm->id, code, "%s", weft_error_cause()) : MPI_SUCCESS;
}

static void stop_persistent(struct weft_operation *operation)
{
    struct persistent *self = persistent_of(operation);
    weft_handle_free(self->transfer);
    self->transfer = MPI_REQUEST_NULL;
}

static int free_persistent(struct weft_operation *operation)
{
    struct persistent *self = persistent_of(operation);
    weft_handle_free(self->transfer);
    if (self->buffer.layout)
        weft_layout_release(self->buffer.layout);
    weft_comm_release(self->comm);
    free(self);
    return MPI_SUCCESS;
}

static const struct weft_operation_kind persistent_kind = {
    .test = test_persistent,
    .report = report_persistent,
    .cancel = cancel_persistent,
    .free = free_persistent,
    .start = start_persistent,
    .stop = stop_persistent,
};

MPI_Request weft_persistent_create(enum weft_mode mode, struct weft_comm *comm,
                                   const struct weft_buffer *buffer, int peer, int tag)
{
    /* One thread often makes the requests that many others then start. */
    struct persistent *self = weft_allocate_lines(sizeof *self);
    *self = (struct persistent){
        .operation = {.kind = &persistent_kind, .inactive = true},
        .transfer = MPI_REQUEST_NULL,
        .comm = comm,
        .buffer = *buffer,
        .mode = mode,
        .peer = peer,
        .tag = tag,
    };
    weft_comm_retain(comm);
    if (buffer->layout)
        weft_layout_retain(buffer->layout);
    return weft_operation_handle(&self->operation);
}
