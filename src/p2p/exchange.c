#include "p2p/exchange.h"

#include "p2p/copies.h"
#include "p2p/transfer.h"
#include "util/fatal.h"

#include <stdlib.h>

struct exchange {
    struct weft_operation operation;
    struct weft_request *send;
    struct weft_copy *copy; /* what `send` reads, or null if it reads the program's buffer */
    MPI_Request receive;
};

static struct exchange *exchange_of(struct weft_operation *operation)
{
    return weft_container_of(operation, struct exchange, operation);
}

static bool test_exchange(struct weft_operation *operation, struct weft_request **awaited)
{
    struct exchange *self = exchange_of(operation);
    return weft_handle_test(self->receive, awaited) &&
           weft_handle_test((MPI_Request)self->send, awaited);
}

static int report_exchange(struct weft_operation *operation, MPI_Status *status)
{
    struct exchange *self = exchange_of(operation);
    int code = weft_handle_report(self->receive, status);
    return self->send->outcome.fault ? weft_plain_fault(self->send) : code;
}

static int cancel_exchange(struct weft_operation *operation)
{
    return weft_handle_cancel(exchange_of(operation)->receive);
}

static int free_exchange(struct weft_operation *operation)
{
    struct exchange *self = exchange_of(operation);
    if (self->copy)
        weft_copy_abandon(self->copy, self->send);
    else
        weft_handle_free((MPI_Request)self->send);
    weft_handle_free(self->receive);
    free(self);
    return MPI_SUCCESS;
}

static const struct weft_operation_kind exchange_kind = {
    .test = test_exchange,
    .report = report_exchange,
    .cancel = cancel_exchange,
    .free = free_exchange,
};

/* The send starts first, since the peer waits for it. Most are over at once, and the exchange is
 * then just its receive. */
static MPI_Request add_receive(struct weft_comm *comm, MPI_Request send,
                               const struct weft_exchange_side *in, struct weft_copy *copy)
{
    MPI_Request receive = weft_p2p_receive(comm, &in->buffer, in->peer, in->tag);
    if (send == WEFT_FINISHED_SEND) {
        free(copy);
        return receive;
    }
    struct exchange *self = weft_allocate(sizeof *self);
    *self = (struct exchange){
        .operation = {.kind = &exchange_kind},
        .send = (struct weft_request *)send,
        .copy = copy,
        .receive = receive,
    };
    return weft_operation_handle(&self->operation);
}

MPI_Request weft_exchange_start(struct weft_comm *comm, const struct weft_exchange_side *out,
                                const struct weft_exchange_side *in)
{
    MPI_Request send = weft_p2p_send(comm, &out->buffer, out->peer, out->tag);
    MPI_Request request = add_receive(comm, send, in, nullptr);
    request = weft_watch(request, &out->buffer, WEFT_READS, out->peer);
    return weft_watch(request, &in->buffer, WEFT_WRITES, in->peer);
}

int weft_exchange_start_replacing(struct weft_comm *comm, const struct weft_exchange_side *out,
                                  const struct weft_exchange_side *in, MPI_Request *handle)
{
    MPI_Request send;
    struct weft_copy *copy = nullptr;
    if (out->peer != MPI_PROC_NULL && in->peer != MPI_PROC_NULL) {
        struct weft_buffer packed = out->buffer;
        int code = weft_copy_create(&packed, &copy);
        if (code)
            return code;
        send = weft_send_handle(
            weft_send_start_copy(comm->context, &packed, &out->buffer, out->peer, out->tag));
    } else {
        send = weft_p2p_send(comm, &out->buffer, out->peer, out->tag);
    }
    MPI_Request request = add_receive(comm, send, in, copy);
    *handle = in->peer != MPI_PROC_NULL ? weft_watch(request, &in->buffer, WEFT_WRITES, in->peer)
                                        : weft_watch(request, &out->buffer, WEFT_READS, out->peer);
    return MPI_SUCCESS;
}
