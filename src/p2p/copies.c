/* Any thread pushes a copy on `arrivals`. One at a time is the reaper, by winning `reaping`: it
 * moves the arrivals to its list, oldest first, and drops those whose sends are complete. A thread
 * that loses goes on without reaping, unless it is draining.
 *
 * A drainer sleeps on one send, `watched`: its copy may go, but the sleeper releases the request.
 * A request has one waiter, so the other drainers sleep until that watch ends.
 *
 * Serials need not rise along the list. But a copy that was added before a mark was taken lies
 * ahead of every copy with a later serial, so the oldest copy tells whether a mark has passed. */
#include "p2p/copies.h"

#include "core/error.h"
#include "progress/engine.h"
#include "progress/failure.h"

#include <sched.h>
#include <stdlib.h>

int weft_copy_create(struct weft_buffer *data, struct weft_copy **copy)
{
    *copy = malloc(sizeof **copy + data->bytes);
    if (!*copy)
        return weft_error(MPI_ERR_NO_MEM, "no memory to copy a message of %zu bytes", data->bytes);
    (*copy)->bytes = data->bytes;
    struct weft_buffer packed = {.base = (*copy)->data, .bytes = data->bytes};
    weft_buffer_copy(&packed, data);
    *data = packed;
    return MPI_SUCCESS;
}

uint64_t weft_copies_mark(struct weft_copy_queue *queue)
{
    /* Pairs with itself: a push before one mark is ordered before a push that follows the next. */
    return atomic_fetch_add_explicit(&queue->serials, 1, memory_order_acq_rel);
}

void weft_copies_add(struct weft_copy_queue *queue, struct weft_copy *copy,
                     struct weft_request *send)
{
    int64_t cost = weft_copy_cost(copy->bytes);
    copy->next = nullptr;
    copy->send = send;
    copy->serial = weft_copies_mark(queue);
    weft_stack_push(&queue->arrivals, &copy->arrival);
    /* Last, so that a thread that stops here holds no room that others cannot reap. Relaxed, as in
     * weft_copies_cost(). */
    atomic_fetch_add_explicit(&queue->cost, cost, memory_order_relaxed);
}

/* ---- The reaper ---- */

static void take_arrivals(struct weft_copy_queue *queue)
{
    for (ck_stack_entry_t *entry = weft_stack_take_in_order(&queue->arrivals); entry;
         entry = entry->next) {
        struct weft_copy *copy = weft_container_of(entry, struct weft_copy, arrival);
        *(queue->oldest ? &queue->newest->next : &queue->oldest) = copy;
        queue->newest = copy;
        queue->length++;
    }
}

static void drop(struct weft_copy_queue *queue, struct weft_copy **link)
{
    struct weft_copy *copy = *link;
    *link = copy->next;
    queue->length--;
    /* Relaxed, as in weft_copies_cost(). */
    atomic_fetch_sub_explicit(&queue->cost, weft_copy_cost(copy->bytes), memory_order_relaxed);
    if (copy->send != queue->watched)
        weft_request_release(copy->send);
    free(copy);
}

/* Only its sleeper may give up on the send that is watched. */
static bool is_over(const struct weft_copy_queue *queue, struct weft_request *send)
{
    return weft_request_done(send) || (send != queue->watched && weft_failure_give_up(send));
}

static void sweep(struct weft_copy_queue *queue)
{
    for (struct weft_copy **link = &queue->oldest; *link;) {
        if (weft_request_done((*link)->send)) {
            drop(queue, link);
        } else {
            queue->newest = *link;
            link = &(*link)->next;
        }
    }
    queue->length_after_sweep = queue->length;
}

/* Takes constant time, amortized. If it succeeds, the caller is the reaper until stop_reaping(). */
static bool try_to_reap(struct weft_copy_queue *queue)
{
    /* Acquire: pairs with stop_reaping(). */
    if (atomic_exchange_explicit(&queue->reaping, true, memory_order_acquire))
        return false;
    take_arrivals(queue);
    while (queue->oldest && is_over(queue, queue->oldest->send))
        drop(queue, &queue->oldest);

    /* A send that nobody receives must not pin all the copies behind it. */
    queue->length_after_sweep = weft_min(queue->length_after_sweep, queue->length);
    if (queue->length > 2 * queue->length_after_sweep)
        sweep(queue);
    return true;
}

static void reap(struct weft_copy_queue *queue)
{
    while (!try_to_reap(queue))
        sched_yield();
}

static void stop_reaping(struct weft_copy_queue *queue)
{
    /* Release: pairs with try_to_reap(). */
    atomic_store_explicit(&queue->reaping, false, memory_order_release);
}

/* Null if the mark has passed. */
static struct weft_request *oldest_send_before(const struct weft_copy_queue *queue, uint64_t mark)
{
    return queue->oldest && queue->oldest->serial < mark ? queue->oldest->send : nullptr;
}

/* ---- Any thread ---- */

enum finding { GONE, PENDING, UNKNOWN };

static enum finding advance_to(struct weft_copy_queue *queue, uint64_t mark)
{
    if (!try_to_reap(queue)) {
        weft_engine_poll(nullptr);
        return UNKNOWN;
    }
    const struct weft_request *send = oldest_send_before(queue, mark);
    stop_reaping(queue);
    if (!send)
        return GONE;
    /* The next reaper may have released it. It is still a request, and a poll only takes a hint. */
    weft_engine_poll(send);
    return PENDING;
}

bool weft_copies_advance(struct weft_copy_queue *queue)
{
    return advance_to(queue, UINT64_MAX) != UNKNOWN;
}

bool weft_copies_gone(struct weft_copy_queue *queue, uint64_t mark)
{
    return advance_to(queue, mark) == GONE;
}

static void end_watch(struct weft_copy_queue *queue)
{
    reap(queue); /* drops the copy, which is the oldest if it is still there */
    weft_request_release(queue->watched);
    queue->watched = nullptr;
    stop_reaping(queue);
    pthread_cond_broadcast(&queue->watch_ended);
}

void weft_copies_drain(struct weft_copy_queue *queue, uint64_t mark)
{
    pthread_mutex_lock(&queue->drain_lock);
    for (;;) {
        reap(queue);
        struct weft_request *send = oldest_send_before(queue, mark);
        bool anothers = queue->watched;
        if (!anothers)
            queue->watched = send;
        stop_reaping(queue);
        if (!send)
            break;
        if (anothers) {
            pthread_cond_wait(&queue->watch_ended, &queue->drain_lock);
        } else {
            pthread_mutex_unlock(&queue->drain_lock);
            weft_request_wait(send);
            pthread_mutex_lock(&queue->drain_lock);
            end_watch(queue);
        }
    }
    pthread_mutex_unlock(&queue->drain_lock);
}

/* ---- Copies that no request owns any more ---- */

static struct weft_copy_queue abandoned = WEFT_COPY_QUEUE_EMPTY;

void weft_copy_abandon(struct weft_copy *copy, struct weft_request *send)
{
    if (weft_request_done(send)) {
        weft_request_release(send);
        free(copy);
        return;
    }
    weft_copies_add(&abandoned, copy, send);
    if (try_to_reap(&abandoned))
        stop_reaping(&abandoned);
}

void weft_copies_drain_abandoned(void)
{
    weft_copies_drain(&abandoned, weft_copies_mark(&abandoned));
}
