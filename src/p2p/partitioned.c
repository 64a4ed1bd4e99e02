/* The protocol is in partitioned.h. */
#include "p2p/partitioned.h"

#include "util/fatal.h"

void weft_partitioned_settle(struct weft_partitioned *self, bool has_all)
{
    if (self->transfers > 0)
        return;
    if (self->is_closed) {
        weft_datatype_release(self->partitions.datatype);
        weft_comm_release(self->comm);
        free(self);
    } else if (self->is_running && has_all) {
        self->is_running = false;
        weft_request_complete(self->signal);
    }
}

static void close_down(struct weft_routine *routine, struct weft_request *)
{
    struct weft_partitioned *self = weft_container_of(routine, struct weft_partitioned, closer);
    self->is_closed = true;
    weft_partitioned_settle(self, false);
}

void *weft_partitioned_create(size_t bytes, const struct weft_operation_kind *kind,
                              void (*resume)(struct weft_routine *, struct weft_request *),
                              struct weft_partitions partitions, int peer, struct weft_comm *comm)
{
    struct weft_partitioned *self = weft_allocate_lines(bytes);
    *self = (struct weft_partitioned){.operation = {.kind = kind, .inactive = true},
                                      .comm = comm,
                                      .context = weft_comm_partitioned_context(comm),
                                      .partitions = partitions,
                                      .partition_bytes = (size_t)partitions.items *
                                                         (size_t)partitions.datatype->size,
                                      .peer = peer,
                                      .routine = weft_routine_on(comm->context, resume),
                                      .closer = weft_routine_on(comm->context, close_down)};
    weft_comm_retain(comm);
    weft_datatype_retain(partitions.datatype);
    return self;
}

struct weft_partitioned *weft_partitioned_check(MPI_Request handle,
                                                const struct weft_operation_kind *kind,
                                                const char *name, int low, int high, int *code)
{
    if ((*code = weft_handle_check(handle)))
        return nullptr;
    struct weft_operation *operation = weft_handle_operation(handle);
    if (weft_unlikely(!operation || operation->kind != kind)) {
        *code = weft_error(MPI_ERR_REQUEST, "%p is not a partitioned %s", (void *)handle, name);
        return nullptr;
    }
    struct weft_partitioned *self = weft_partitioned_of(operation);
    if (weft_unlikely(low < 0 || high >= self->partitions.count || low > high))
        *code = low == high ? weft_error_in(self->comm->id, MPI_ERR_ARG,
                                            "there is no partition %d among %d", low,
                                            self->partitions.count)
                            : weft_error_in(self->comm->id, MPI_ERR_ARG,
                                            "%d to %d is not a range of the %d partitions", low,
                                            high, self->partitions.count);
    return *code ? nullptr : self;
}

bool weft_partitioned_test(struct weft_operation *operation, struct weft_request **awaited)
{
    *awaited = weft_partitioned_of(operation)->signal;
    return weft_request_done(*awaited);
}

int weft_partitioned_start(struct weft_operation *operation)
{
    struct weft_partitioned *self = weft_partitioned_of(operation);
    self->signal = weft_signal_create(self->comm->context);
    if (self->peer != MPI_PROC_NULL)
        weft_signal_depend_on(self->signal, self->context, self->peer);
    weft_routine_call(&self->routine);
    return MPI_SUCCESS;
}

void weft_partitioned_stop(struct weft_operation *operation)
{
    weft_request_release(weft_partitioned_of(operation)->signal);
}

int weft_partitioned_free(struct weft_operation *operation)
{
    weft_routine_call(&weft_partitioned_of(operation)->closer);
    return MPI_SUCCESS;
}
