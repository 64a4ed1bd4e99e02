/* An operation under way.
 *
 * To complete it takes no atomic instruction: the completer stores DONE, and then reads `sleeper`
 * to see whether a thread must be woken. By then the request may have been released and used again.
 * Its memory is still a request's, so the worst that follows is a needless wake-up (sleep.c). */
#pragma once

#include "layout/access.h"
#include "progress/endpoint.h"
#include "progress/index.h"

enum weft_fault {
    WEFT_FAULT_NONE,
    WEFT_FAULT_TRUNCATED,
    WEFT_FAULT_NETWORK,
    WEFT_FAULT_DAMAGED,
    WEFT_FAULT_REFUSED, /* a one-sided access, by its target */
};

enum { WEFT_NO_PROCESS = -1 };

/* What a complete receive or probe found. A send's outcome has only its last two fields set. */
struct weft_outcome {
    int source;
    int tag;
    size_t bytes; /* stored in the buffer; for a probe, the message's size */
    uint8_t fault;
    bool cancelled;
};

/* What a task is for. */
enum weft_role {
    WEFT_ROLE_RECEIVE,
    WEFT_ROLE_PROBE,
    WEFT_ROLE_TAKING_PROBE,
    WEFT_ROLE_CANCEL,
    WEFT_ROLE_MESSAGE,
    WEFT_ROLE_SEND,
    WEFT_ROLE_NOTICE, /* an errand that sends one record */
    WEFT_ROLE_CALL,   /* these two: see routine.h */
    WEFT_ROLE_SIGNAL,
    WEFT_ROLE_NONE,
};

/* The common head of requests and messages. */
struct weft_task {
    struct weft_item item;
    uint8_t role;
    uint8_t kind;              /* of the record that it sends, or that it came in */
    uint8_t indexed;           /* see matcher.h */
    _Atomic uint8_t posted_in; /* one more than the lane whose matcher has this receive, or 0 */
    _Atomic uint8_t state;
    bool has_routine; /* false while it is in its pool */
};

/* Aligned to a cache line, so the layers above may keep flags in the low bits of a pointer. A small
 * receive that matches in order touches only the first two lines. */
struct weft_request {
    alignas(WEFT_CACHE_LINE) struct weft_task task;
    _Atomic(struct weft_endpoint *) sleeper;
    _Atomic uint64_t lanes; /* where a waiter should poll; a hint */
    struct weft_outcome outcome;

    struct weft_buffer buffer;
    struct weft_link link; /* among posted or parked receives, or in a backlog */
    uint64_t incarnation;  /* tells it from others that had its memory */
    struct weft_index_entry entry;
    struct weft_context *context; /* of a receive, until it is posted */

    size_t offered; /* the message's size, if it was truncated or damaged */
    union {
        uint64_t serial;              /* of a receive in an index */
        uint64_t stamp;               /* of a send */
        struct weft_message *message; /* that a probe took */
        struct weft_request *target;  /* of a cancel */
        void *fetch_progress;
    };
    struct weft_outlet *outlet;
    union {
        struct weft_terms terms;
        uint64_t target_incarnation;
    };
    ck_stack_entry_t completion; /* in a sleeper's queue */
    struct weft_request *next_abandoned;
    struct weft_routine *routine;
    _Atomic int needed_process; /* by a signal */
    struct {
        uint32_t checksum; /* of the send buffer */
        uint32_t so_far;   /* of what has landed */
        bool is_due;       /* set only once a receive has matched a message with terms */
    } check;
};

enum { WEFT_REQUEST_PENDING, WEFT_REQUEST_DONE };

static inline bool weft_request_done(const struct weft_request *request)
{
    /* Acquire: pairs with weft_request_finish(). */
    return atomic_load_explicit(&request->task.state, memory_order_acquire) == WEFT_REQUEST_DONE;
}

static inline uint64_t weft_request_lanes(const struct weft_request *request)
{
    /* Relaxed: a hint. */
    return atomic_load_explicit(&request->lanes, memory_order_relaxed);
}

static inline uint64_t weft_request_context_id(const struct weft_request *request)
{
    return request->entry.key.context;
}

/* A request that its maker completes, from any thread. No other is pending with no `lanes`. */
struct weft_request *weft_request_create(void);
void weft_request_complete(struct weft_request *request);

/* Gives back a complete request, from any thread. */
WEFT_INLINE void weft_request_release(struct weft_request *request)
{
    weft_pool_give(&weft_self()->requests, &request->task.item);
}

/* Gives back a request whenever it completes. */
void weft_request_abandon(struct weft_request *request);

/* ---- For the engine alone ---- */

static inline struct weft_request *weft_request_of_link(struct weft_link *link)
{
    return weft_container_of(link, struct weft_request, link);
}

/* Relaxed: a hint. */
WEFT_INLINE void weft_request_poll_at(struct weft_request *request, uint64_t lanes)
{
    atomic_store_explicit(&request->lanes, lanes, memory_order_relaxed);
}

/* In `lanes`: the request needs the process at the end of its `outlet` to act. */
constexpr uint64_t WEFT_NEEDS_PEER = UINT64_C(1) << 63;

WEFT_INLINE void weft_request_depend_on(struct weft_request *request, unsigned lane)
{
    /* Release: publishes `outlet`, which then stays as it is, to page_peers() in wait.c. */
    atomic_store_explicit(&request->lanes, WEFT_NEEDS_PEER | UINT64_C(1) << lane,
                          memory_order_release);
}

WEFT_INLINE struct weft_request *weft_request_new(struct weft_endpoint *self, enum weft_role role,
                                                  struct weft_key key,
                                                  const struct weft_buffer *buffer)
{
    struct weft_request *request = weft_pool_take(&self->requests);
    request->task.role = (uint8_t)role;
    request->incarnation++;
    /* Relaxed: whatever hands the request to another thread publishes it. */
    atomic_store_explicit(&request->task.state, WEFT_REQUEST_PENDING, memory_order_relaxed);
    request->outcome.fault = WEFT_FAULT_NONE;
    request->outcome.cancelled = false;
    request->entry.key = key;
    /* Field by field: a wider load would stall on the caller's stores. */
    request->buffer.base = buffer->base;
    request->buffer.bytes = buffer->bytes;
    request->buffer.layout = buffer->layout;
    if (weft_unlikely(buffer->layout))
        weft_layout_retain(buffer->layout);
    weft_buffer_declare(buffer, role == WEFT_ROLE_SEND ? WEFT_READS : WEFT_WRITES, nullptr);
    return request;
}

/* A request of the engine's own. Nobody waits for it, and whoever runs it releases it. */
static inline struct weft_request *weft_errand_new(struct weft_endpoint *self, enum weft_role role,
                                                   struct weft_key key)
{
    return weft_request_new(self, role, key, &(struct weft_buffer){});
}

/* Before any other thread can know of the request. `routine` may be null. */
WEFT_INLINE void weft_request_assign(struct weft_request *request, struct weft_routine *routine)
{
    if (routine) {
        request->task.has_routine = true;
        request->routine = routine;
    }
}

void weft_request_wake_sleeper(struct weft_request *request);
void weft_request_return_to_routine(struct weft_request *request);

WEFT_INLINE void weft_request_finish(struct weft_request *request)
{
    if (weft_unlikely(request->buffer.layout))
        weft_layout_release(request->buffer.layout);
    if (weft_unlikely(request->task.has_routine)) {
        weft_request_return_to_routine(request);
        return;
    }
    /* Release: pairs with weft_request_done(). The sleeper makes up for the missing fence. */
    atomic_store_explicit(&request->task.state, WEFT_REQUEST_DONE, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (weft_unlikely(atomic_load_explicit(&request->sleeper, memory_order_relaxed)))
        weft_request_wake_sleeper(request);
}

/* Once no other thread of the program is in the library: any that was abandoned, or null. */
struct weft_request *weft_abandoned_send_take(void);
