/* The copies are always in the library's own memory. An attached buffer is never touched: its size
 * limits what they may cost. Where threads race, the limit errs on the side of accepting.
 *
 * A sender counts itself in `state` while the buffer is OPEN. A detacher clears OPEN, waits for the
 * senders to leave, and flushes. A communicator gets its buffer object at the first attach, and
 * keeps it for life. */
#include "p2p/send_buffer.h"

#include "core/error.h"
#include "p2p/copies.h"
#include "p2p/handle.h"
#include "util/fatal.h"
#include "util/install.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

/* CLAIMED lasts from the start of an attach to the end of the detach. */
enum { CLAIMED = 1, OPEN = 2, ONE_SENDER = 4 };

struct weft_send_buffer {
    struct weft_copy_queue copies;
    atomic_uint state;
    void *memory;
    int64_t size;
};

static_assert(sizeof(struct weft_copy) <= MPI_BSEND_OVERHEAD,
              "a header fits in the overhead that programs allow for");

static struct weft_send_buffer process_buffer = {.copies = WEFT_COPY_QUEUE_EMPTY};

/* Null if the communicator never had one. */
static struct weft_send_buffer *buffer_of(struct weft_comm *comm)
{
    /* Acquire: pairs with the exchange in ensure_buffer_of. */
    return comm ? atomic_load_explicit(&comm->send_buffer, memory_order_acquire) : &process_buffer;
}

static struct weft_send_buffer *ensure_buffer_of(struct weft_comm *comm)
{
    struct weft_send_buffer *buffer = buffer_of(comm);
    if (buffer)
        return buffer;
    struct weft_send_buffer *fresh = weft_allocate_lines(sizeof *fresh);
    *fresh = (struct weft_send_buffer){.copies = WEFT_COPY_QUEUE_EMPTY};
    return weft_install_or_free(&comm->send_buffer, fresh);
}

/* ---- Attaching and detaching ---- */

int weft_send_buffer_attach(struct weft_comm *comm, void *memory, MPI_Count size)
{
    bool automatic = memory == MPI_BUFFER_AUTOMATIC;
    if (!automatic && size < 0)
        return weft_error(MPI_ERR_ARG, "size %lld is negative", (long long)size);
    if (!memory && size > 0)
        return weft_error(MPI_ERR_BUFFER, "the buffer of %lld bytes is NULL", (long long)size);

    struct weft_send_buffer *buffer = ensure_buffer_of(comm);
    /* Acquire: pairs with the end of a detach. */
    if (atomic_fetch_or_explicit(&buffer->state, CLAIMED, memory_order_acquire) & CLAIMED)
        return weft_error(MPI_ERR_BUFFER, "the %s already has a buffer attached",
                          comm ? "communicator" : "process");
    buffer->memory = memory;
    buffer->size = automatic ? 0 : size;
    /* Release: pairs with enter(), and with the start of a detach. */
    atomic_store_explicit(&buffer->state, CLAIMED | OPEN, memory_order_release);
    return MPI_SUCCESS;
}

struct weft_buffer weft_send_buffer_detach(struct weft_comm *comm)
{
    struct weft_send_buffer *buffer = buffer_of(comm);
    /* Acquire: pairs with the end of an attach. */
    if (!buffer || !(atomic_fetch_and_explicit(&buffer->state, ~OPEN, memory_order_acquire) & OPEN))
        return (struct weft_buffer){};
    /* Acquire: pairs with leave(). */
    while (atomic_load_explicit(&buffer->state, memory_order_acquire) != CLAIMED)
        sched_yield();
    weft_send_buffer_flush(comm);
    struct weft_buffer detached = {.base = buffer->memory, .bytes = (size_t)buffer->size};
    /* Release: pairs with the start of an attach. */
    atomic_store_explicit(&buffer->state, 0, memory_order_release);
    return detached;
}

void weft_send_buffers_stop(void)
{
    weft_send_buffer_detach(nullptr);
    weft_send_buffer_detach(weft_comm_world);
    weft_send_buffer_detach(weft_comm_self);
    weft_copies_drain_abandoned();
}

/* ---- Sending ---- */

static bool enter(struct weft_send_buffer *buffer)
{
    /* Relaxed, but for the exchange that succeeds, which pairs with the end of an attach. */
    unsigned state = atomic_load_explicit(&buffer->state, memory_order_relaxed);
    while (state & OPEN)
        if (atomic_compare_exchange_weak_explicit(&buffer->state, &state, state + ONE_SENDER,
                                                  memory_order_acquire, memory_order_relaxed))
            return true;
    return false;
}

static void leave(struct weft_send_buffer *buffer)
{
    /* Release: pairs with the wait in a detach. */
    atomic_fetch_sub_explicit(&buffer->state, ONE_SENDER, memory_order_release);
}

/* The program may know that a message has been received while word of that is still on its way
 * here, so the buffer counts as full only once polling has long freed nothing. If a reaper has
 * stopped, nobody can tell what is free, and the message gets the benefit of the doubt. */
static bool has_room(struct weft_send_buffer *buffer, size_t bytes)
{
    enum { PATIENCE = 1000, PATIENCE_WITH_REAPER = 50 };
    if (buffer->memory == MPI_BUFFER_AUTOMATIC)
        return true;
    int64_t allowed = buffer->size - weft_copy_cost(bytes);
    if (allowed < 0)
        return false;
    int64_t least = INT64_MAX;
    for (int idle = 0, kept_out = 0; idle < PATIENCE;) {
        int64_t cost = weft_copies_cost(&buffer->copies);
        if (cost <= allowed || kept_out == PATIENCE_WITH_REAPER)
            return true;
        if (cost < least) {
            least = cost;
            idle = 0;
        } else {
            sched_yield();
        }
        bool reaped = weft_copies_advance(&buffer->copies);
        idle += reaped;
        kept_out = reaped ? 0 : kept_out + 1;
    }
    return weft_copies_cost(&buffer->copies) <= allowed;
}

static int send_copy(struct weft_send_buffer *buffer, struct weft_comm *comm,
                     struct weft_buffer data, int destination, int tag)
{
    /* A program that only sends in this mode makes no other call that would move its messages. */
    if (weft_copies_cost(&buffer->copies) != 0)
        weft_copies_advance(&buffer->copies);
    if (!has_room(buffer, data.bytes))
        return weft_error(MPI_ERR_BUFFER,
                          "a message of %zu bytes does not fit in the attached buffer of %" PRId64
                          " bytes, of which unsent messages take %" PRId64,
                          data.bytes, buffer->size, weft_copies_cost(&buffer->copies));

    struct weft_copy *copy;
    struct weft_buffer packed = data;
    int code = weft_copy_create(&packed, &copy);
    if (code)
        return code;
    struct weft_request *send =
        weft_send_start_copy(comm->context, &packed, &data, destination, tag);
    if (!send) {
        free(copy);
        return MPI_SUCCESS;
    }
    weft_copies_add(&buffer->copies, copy, send);
    return weft_error_check_network(comm->id);
}

int weft_send_buffered(struct weft_comm *comm, const struct weft_buffer *data, int destination,
                       int tag)
{
    struct weft_send_buffer *buffer = buffer_of(comm);
    if (!buffer || !enter(buffer)) {
        buffer = &process_buffer;
        if (!enter(buffer))
            return weft_error(MPI_ERR_BUFFER, "no buffer is attached for a message of %zu bytes",
                              data->bytes);
    }
    int code = send_copy(buffer, comm, *data, destination, tag);
    leave(buffer);
    return code;
}

/* ---- Flushing ---- */

int weft_send_buffer_check(const struct weft_comm *comm)
{
    return weft_error_check_network(comm ? comm->id : WEFT_CONTEXT_SELF);
}

void weft_send_buffer_flush(struct weft_comm *comm)
{
    struct weft_send_buffer *buffer = buffer_of(comm);
    if (buffer)
        weft_copies_drain(&buffer->copies, weft_copies_mark(&buffer->copies));
}

struct flush {
    struct weft_operation operation;
    struct weft_comm *comm;
    uint64_t mark;
};

/* It names no request to wait for, since any thread may release those of the buffer. */
static bool test_flush(struct weft_operation *operation, struct weft_request **)
{
    struct flush *self = weft_container_of(operation, struct flush, operation);
    return weft_copies_gone(&buffer_of(self->comm)->copies, self->mark);
}

static int report_flush(struct weft_operation *operation, MPI_Status *)
{
    return weft_send_buffer_check(weft_container_of(operation, struct flush, operation)->comm);
}

static int free_flush(struct weft_operation *operation)
{
    struct flush *self = weft_container_of(operation, struct flush, operation);
    if (self->comm)
        weft_comm_release(self->comm);
    free(self);
    return MPI_SUCCESS;
}

static const struct weft_operation_kind flush_kind = {
    .test = test_flush,
    .report = report_flush,
    .free = free_flush,
};

MPI_Request weft_send_buffer_start_flush(struct weft_comm *comm)
{
    struct weft_send_buffer *buffer = buffer_of(comm);
    if (!buffer)
        return WEFT_FINISHED_SEND;
    struct flush *self = weft_allocate(sizeof *self);
    *self = (struct flush){
        .operation = {.kind = &flush_kind},
        .comm = comm,
        .mark = weft_copies_mark(&buffer->copies),
    };
    if (comm)
        weft_comm_retain(comm);
    return weft_operation_handle(&self->operation);
}
