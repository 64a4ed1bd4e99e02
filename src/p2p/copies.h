/* Copies of the program's data that sends are still reading. */
#pragma once

#include "layout/layout.h"
#include "progress/request.h"

#include <pthread.h>

struct weft_copy {
    ck_stack_entry_t arrival;
    struct weft_copy *next;
    struct weft_request *send;
    uint64_t serial;
    size_t bytes;
    char data[];
};

/* The memory that a copy takes. */
static inline int64_t weft_copy_cost(size_t bytes)
{
    return (int64_t)(sizeof(struct weft_copy) + bytes);
}

/* Packs `*data` into a new copy, and changes it to what to send in its place. Release the copy with
 * free(), unless a queue takes it. */
int weft_copy_create(struct weft_buffer *data, struct weft_copy **copy);

/* Frees the copy, and releases the send, some time after that completes. */
void weft_copy_abandon(struct weft_copy *copy, struct weft_request *send);
void weft_copies_drain_abandoned(void);

/* ---- Queues of copies. Any thread may call these, and only a drain waits. ---- */

struct weft_copy_queue {
    ck_stack_t arrivals;
    _Atomic uint64_t serials;
    _Atomic int64_t cost;
    atomic_bool reaping;
    pthread_mutex_t drain_lock;
    pthread_cond_t watch_ended;

    /* The reaper's. */
    struct weft_copy *oldest;
    struct weft_copy *newest;
    size_t length;
    size_t length_after_sweep;
    struct weft_request *watched;
};

#define WEFT_COPY_QUEUE_EMPTY                                                                      \
    {.drain_lock = PTHREAD_MUTEX_INITIALIZER, .watch_ended = PTHREAD_COND_INITIALIZER}

/* The queue frees the copy, and releases the send, when it reaps them. */
void weft_copies_add(struct weft_copy_queue *queue, struct weft_copy *copy,
                     struct weft_request *send);

/* Of the copies not yet reaped. It lacks those still being added, and so may even be negative. */
static inline int64_t weft_copies_cost(struct weft_copy_queue *queue)
{
    /* Relaxed: it guards no memory. */
    return atomic_load_explicit(&queue->cost, memory_order_relaxed);
}

/* Reaps sent copies, and makes progress on the others. False if another thread was reaping. */
bool weft_copies_advance(struct weft_copy_queue *queue);

/* A mark stands for the copies added before it was taken. They do not count as gone while another
 * thread is reaping. */
uint64_t weft_copies_mark(struct weft_copy_queue *queue);
bool weft_copies_gone(struct weft_copy_queue *queue, uint64_t mark);
void weft_copies_drain(struct weft_copy_queue *queue, uint64_t mark);
