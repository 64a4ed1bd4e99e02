/* Any thread that holds a queue's lock may drop a copy whose send is complete. The one exception
 * is the send that a draining thread sleeps on, `watched`: its copy may go, but the sleeper
 * releases the request. Drainers take turns, under `drain_lock`, so a request has one waiter. */
#include "p2p/copies.h"

#include "core/error.h"
#include "progress/engine.h"

#include <stdlib.h>

int weft_copy_allocate(size_t bytes, struct weft_copy **copy)
{
    *copy = malloc(sizeof **copy + bytes);
    if (!*copy)
        return weft_error(MPI_ERR_NO_MEM, "no memory to copy a message of %zu bytes", bytes);
    return MPI_SUCCESS;
}

struct weft_buffer weft_copy_fill(struct weft_copy *copy, const struct weft_buffer *data)
{
    struct weft_buffer packed = {.base = copy->data, .bytes = data->bytes};
    copy->bytes = data->bytes;
    weft_buffer_copy(&packed, data);
    return packed;
}

void weft_copies_append(struct weft_copy_queue *queue, struct weft_copy *copy,
                        struct weft_request *send)
{
    copy->next = NULL;
    copy->send = send;
    copy->serial = queue->appended++;
    if (queue->oldest)
        queue->newest->next = copy;
    else
        queue->oldest = copy;
    queue->newest = copy;
    queue->length++;
}

static void drop(struct weft_copy_queue *queue, struct weft_copy **link)
{
    struct weft_copy *copy = *link;
    *link = copy->next;
    queue->length--;
    if (copy->send != queue->watched)
        weft_request_release(copy->send);
    if (!queue->borrowed)
        free(copy);
}

void weft_copies_sweep(struct weft_copy_queue *queue)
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

void weft_copies_trim(struct weft_copy_queue *queue)
{
    while (queue->oldest && weft_request_done(queue->oldest->send))
        drop(queue, &queue->oldest);

    /* A send that nobody receives must not pin all the copies behind it. */
    queue->length_after_sweep = weft_min(queue->length_after_sweep, queue->length);
    if (queue->length > 2 * queue->length_after_sweep)
        weft_copies_sweep(queue);
}

uint64_t weft_copies_mark(struct weft_copy_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    uint64_t mark = queue->appended;
    pthread_mutex_unlock(&queue->lock);
    return mark;
}

/* With the lock held. NULL if every send before the mark is complete. */
static struct weft_request *oldest_send_before(struct weft_copy_queue *queue, uint64_t mark)
{
    weft_copies_trim(queue);
    return queue->oldest && queue->oldest->serial < mark ? queue->oldest->send : NULL;
}

bool weft_copies_gone(struct weft_copy_queue *queue, uint64_t mark)
{
    pthread_mutex_lock(&queue->lock);
    struct weft_request *send = oldest_send_before(queue, mark);
    if (send)
        weft_engine_poll(send);
    pthread_mutex_unlock(&queue->lock);
    return !send;
}

static void wait_for_oldest(struct weft_copy_queue *queue, uint64_t mark)
{
    pthread_mutex_lock(&queue->lock);
    struct weft_request *send = oldest_send_before(queue, mark);
    queue->watched = send;
    pthread_mutex_unlock(&queue->lock);
    if (!send)
        return;

    weft_request_wait(send);

    pthread_mutex_lock(&queue->lock);
    weft_copies_trim(queue);
    queue->watched = NULL;
    pthread_mutex_unlock(&queue->lock);
    weft_request_release(send);
}

void weft_copies_drain(struct weft_copy_queue *queue, uint64_t mark)
{
    while (!weft_copies_gone(queue, mark)) {
        pthread_mutex_lock(&queue->drain_lock);
        wait_for_oldest(queue, mark);
        pthread_mutex_unlock(&queue->drain_lock);
    }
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
    pthread_mutex_lock(&abandoned.lock);
    weft_copies_trim(&abandoned);
    weft_copies_append(&abandoned, copy, send);
    pthread_mutex_unlock(&abandoned.lock);
}

void weft_copies_drain_abandoned(void)
{
    weft_copies_drain(&abandoned, weft_copies_mark(&abandoned));
}
