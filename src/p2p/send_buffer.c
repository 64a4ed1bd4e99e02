/* An attached buffer is a ring, as in the standard's model: each copy goes after the newest one,
 * or else at the start. An automatic buffer allocates each copy by itself.
 *
 * The queue's lock guards the whole buffer, and a send starts under it. A communicator gets its
 * buffer object at the first attach, and keeps it for life. */
#include "p2p/send_buffer.h"

#include "core/error.h"
#include "p2p/copies.h"
#include "p2p/handle.h"
#include "util/fatal.h"

#include <sched.h>
#include <stdlib.h>

enum attachment { DETACHED, ATTACHED, DETACHING };

struct weft_send_buffer {
    struct weft_copy_queue copies;
    enum attachment attachment;
    char *memory;
    size_t size;
};

_Static_assert(sizeof(struct weft_copy) + _Alignof(struct weft_copy) <= MPI_BSEND_OVERHEAD,
               "a header and its padding fit in the overhead that programs allow for");

static struct weft_send_buffer process_buffer = {.copies = WEFT_COPY_QUEUE_EMPTY};

/* NULL if the communicator never had one. */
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
    if (atomic_compare_exchange_strong_explicit(&comm->send_buffer, &buffer, fresh,
                                                memory_order_acq_rel, memory_order_acquire))
        return fresh;
    free(fresh);
    return buffer;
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
    int code = MPI_SUCCESS;
    pthread_mutex_lock(&buffer->copies.lock);
    if (buffer->attachment == DETACHED) {
        buffer->attachment = ATTACHED;
        buffer->memory = memory;
        buffer->size = automatic ? 0 : (size_t)size;
        buffer->copies.borrowed = !automatic;
    } else {
        code = weft_error(MPI_ERR_BUFFER, "the %s already has a buffer attached",
                          comm ? "communicator" : "process");
    }
    pthread_mutex_unlock(&buffer->copies.lock);
    return code;
}

static bool change_attachment(struct weft_send_buffer *buffer, enum attachment from,
                              enum attachment to)
{
    pthread_mutex_lock(&buffer->copies.lock);
    bool changed = buffer->attachment == from;
    if (changed)
        buffer->attachment = to;
    pthread_mutex_unlock(&buffer->copies.lock);
    return changed;
}

struct weft_buffer weft_send_buffer_detach(struct weft_comm *comm)
{
    struct weft_send_buffer *buffer = buffer_of(comm);
    if (!buffer || !change_attachment(buffer, ATTACHED, DETACHING))
        return (struct weft_buffer){0};
    struct weft_buffer detached = {.base = buffer->memory, .bytes = buffer->size};
    weft_send_buffer_flush(comm);
    change_attachment(buffer, DETACHING, DETACHED);
    return detached;
}

void weft_send_buffers_stop(void)
{
    weft_send_buffer_detach(NULL);
    weft_send_buffer_detach(weft_comm_world);
    weft_send_buffer_detach(weft_comm_self);
    weft_copies_drain_abandoned();
}

/* ---- Sending, with the lock held ---- */

/* Room for a copy between two offsets, or NULL. */
static struct weft_copy *fit(const struct weft_send_buffer *buffer, size_t from, size_t to,
                             size_t bytes)
{
    uintptr_t base = (uintptr_t)buffer->memory;
    size_t start = weft_round_up(base + from, _Alignof(struct weft_copy)) - base;
    if (start + sizeof(struct weft_copy) + bytes > to)
        return NULL;
    return (struct weft_copy *)(buffer->memory + start);
}

static struct weft_copy *find_room(const struct weft_send_buffer *buffer, size_t bytes)
{
    const struct weft_copy_queue *copies = &buffer->copies;
    if (!copies->oldest)
        return fit(buffer, 0, buffer->size, bytes);

    size_t head = (size_t)((char *)copies->oldest - buffer->memory);
    size_t tail = (size_t)(copies->newest->data - buffer->memory) + copies->newest->bytes;
    if (tail <= head)
        return fit(buffer, tail, head, bytes);
    struct weft_copy *copy = fit(buffer, tail, buffer->size, bytes);
    return copy ? copy : fit(buffer, 0, head, bytes);
}

/* The program may know that a message has been received while word of that is still on its way
 * here, so the buffer counts as full only once polling has long freed nothing. */
static int reserve(struct weft_send_buffer *buffer, size_t bytes, struct weft_copy **copy)
{
    enum { PATIENCE = 1000 };
    struct weft_copy_queue *copies = &buffer->copies;
    weft_copies_trim(copies);
    if (buffer->memory == MPI_BUFFER_AUTOMATIC)
        return weft_copy_allocate(bytes, copy);

    *copy = find_room(buffer, bytes);
    for (int idle = 0; !*copy && copies->oldest && idle < PATIENCE; idle++) {
        size_t length = copies->length;
        weft_engine_poll(copies->oldest->send);
        weft_copies_trim(copies);
        if (copies->length < length)
            idle = 0;
        else
            sched_yield();
        *copy = find_room(buffer, bytes);
    }
    if (*copy)
        return MPI_SUCCESS;
    return weft_error(MPI_ERR_BUFFER,
                      "a message of %zu bytes does not fit in the attached buffer of %zu bytes, "
                      "which holds %zu unsent messages",
                      bytes, buffer->size, copies->length);
}

static int send_copy(struct weft_send_buffer *buffer, struct weft_comm *comm,
                     const struct weft_buffer *data, int destination, int tag)
{
    /* A program that only sends in this mode makes no other call that would move its messages. */
    if (buffer->copies.oldest)
        weft_engine_poll(buffer->copies.oldest->send);

    struct weft_copy *copy;
    int code = reserve(buffer, data->bytes, &copy);
    if (code)
        return code;
    struct weft_buffer packed = weft_copy_fill(copy, data);
    struct weft_request *send = weft_send_start(comm->context, &packed, destination, tag);
    if (send)
        weft_copies_append(&buffer->copies, copy, send);
    else if (!buffer->copies.borrowed)
        free(copy);
    return MPI_SUCCESS;
}

int weft_send_buffered(struct weft_comm *comm, const struct weft_buffer *data, int destination,
                       int tag)
{
    struct weft_send_buffer *choices[] = {buffer_of(comm), &process_buffer};
    for (size_t i = choices[0] ? 0 : 1; i < weft_length_of(choices); i++) {
        struct weft_send_buffer *buffer = choices[i];
        pthread_mutex_lock(&buffer->copies.lock);
        bool attached = buffer->attachment == ATTACHED;
        int code = attached ? send_copy(buffer, comm, data, destination, tag) : MPI_SUCCESS;
        pthread_mutex_unlock(&buffer->copies.lock);
        if (attached)
            return code;
    }
    return weft_error(MPI_ERR_BUFFER, "no buffer is attached for a message of %zu bytes",
                      data->bytes);
}

/* ---- Flushing ---- */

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
static bool test_flush(struct weft_operation *operation, struct weft_request **awaited)
{
    (void)awaited;
    struct flush *self = weft_container_of(operation, struct flush, operation);
    return weft_copies_gone(&buffer_of(self->comm)->copies, self->mark);
}

static int free_flush(struct weft_operation *operation)
{
    struct flush *self = weft_container_of(operation, struct flush, operation);
    if (self->comm)
        weft_comm_release(self->comm);
    free(self);
    return MPI_SUCCESS;
}

static const struct weft_operation_kind flush_kind = {.test = test_flush, .free = free_flush};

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
