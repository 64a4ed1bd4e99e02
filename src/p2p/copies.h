/* Copies of the program's data that sends are still reading. */
#pragma once

#include "layout/layout.h"
#include "progress/request.h"

#include <pthread.h>

struct weft_copy {
    struct weft_copy *next;
    struct weft_request *send;
    uint64_t serial;
    size_t bytes;
    char data[];
};

/* Release the copy with free(), unless a queue takes it. */
int weft_copy_allocate(size_t bytes, struct weft_copy **copy);

/* Packs `data` into the copy, and returns what to send in its place. */
struct weft_buffer weft_copy_fill(struct weft_copy *copy, const struct weft_buffer *data);

/* Frees an allocated copy, and releases the send, some time after that completes. */
void weft_copy_abandon(struct weft_copy *copy, struct weft_request *send);
void weft_copies_drain_abandoned(void);

/* Oldest first. A queue releases each send when it drops the copy. */
struct weft_copy_queue {
    pthread_mutex_t lock; /* guards the rest; held only for work that waits for nothing */
    pthread_mutex_t drain_lock;
    struct weft_copy *oldest;
    struct weft_copy *newest;
    uint64_t appended; /* ever, which makes it the next serial */
    size_t length;
    size_t length_after_sweep;
    struct weft_request *watched;
    bool borrowed; /* the copies lie in the program's memory, and are not to be freed */
};

#define WEFT_COPY_QUEUE_EMPTY                                                                      \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .drain_lock = PTHREAD_MUTEX_INITIALIZER                 \
    }

/* ---- With the lock held ---- */

void weft_copies_append(struct weft_copy_queue *queue, struct weft_copy *copy,
                        struct weft_request *send);

/* Drops sent copies from the front. Now and then it sweeps: constant time, amortized. */
void weft_copies_trim(struct weft_copy_queue *queue);

/* Drops every sent copy. */
void weft_copies_sweep(struct weft_copy_queue *queue);

/* ---- Without it. A mark stands for the copies appended before it was taken. ---- */

uint64_t weft_copies_mark(struct weft_copy_queue *queue);
bool weft_copies_gone(struct weft_copy_queue *queue, uint64_t mark);
void weft_copies_drain(struct weft_copy_queue *queue, uint64_t mark);
