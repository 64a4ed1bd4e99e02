/* A wait that has lasted a moment puts a description of itself on a list. The first to pass the
 * limit reports the whole list, and so never looks at another thread's requests. A mutex guards the
 * list; only calls that block take it, and only if reports are on. */
#include "progress/stall.h"

#include "progress/peer.h"
#include "progress/stall_report.h"
#include "util/fatal.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

constexpr int64_t MOMENT = WEFT_MILLISECOND / 2; /* less than a thread stays awake */

struct weft_stall {
    struct weft_link link;
    struct weft_waiter waiter;
    bool reported;
    bool overdue; /* only its own thread uses this one */
};

static struct {
    pthread_mutex_t lock;
    struct weft_link *list;
    size_t count;
} stalls = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* It reads only what is constant while the request is pending. */
static struct weft_awaited describe(const struct weft_request *request)
{
    /* Acquire: pairs with weft_request_depend_on(). */
    bool has_peer = atomic_load_explicit(&request->lanes, memory_order_acquire) & WEFT_NEEDS_PEER;
    return (struct weft_awaited){.role = request->task.role,
                                 .key = request->entry.key,
                                 .process = has_peer ? request->outlet->process : WEFT_NO_PROCESS,
                                 .bytes = request->buffer.bytes};
}

static void note_requests(struct weft_waiter *waiter, struct weft_request *const *requests,
                          size_t count)
{
    waiter->count = 0;
    for (size_t index = 0; index < count; index++)
        if (requests[index] && waiter->count++ < WEFT_AWAITED_SHOWN)
            waiter->awaited[waiter->count - 1] = describe(requests[index]);
}

static struct weft_stall *enlist(int64_t began, struct weft_request *const *requests, size_t count)
{
    struct weft_stall *stall = weft_allocate_zeroed(1, sizeof *stall);
    stall->waiter.began = began;
    stall->waiter.thread = gettid();
    prctl(PR_GET_NAME, stall->waiter.thread_name);
    weft_call_stack_capture(&stall->waiter.stack);
    note_requests(&stall->waiter, requests, count);
    pthread_mutex_lock(&stalls.lock);
    weft_chain_append(&stalls.list, &stall->link);
    stalls.count++;
    pthread_mutex_unlock(&stalls.lock);
    return stall;
}

void weft_stall_delist(struct weft_stall *stall)
{
    pthread_mutex_lock(&stalls.lock);
    weft_chain_remove(&stalls.list, &stall->link);
    stalls.count--;
    pthread_mutex_unlock(&stalls.lock);
    free(stall);
}

/* With the lock held. Waits that began by `covered` will make no report of their own. */
static struct weft_waiter *copy_waiters(int64_t covered)
{
    struct weft_waiter *waiters = weft_allocate_zeroed(stalls.count, sizeof *waiters);
    size_t count = 0;
    weft_chain_for_each(link, stalls.list) {
        struct weft_stall *stall = weft_container_of(link, struct weft_stall, link);
        stall->reported |= stall->waiter.began <= covered;
        waiters[count++] = stall->waiter;
    }
    return waiters;
}

int64_t weft_stall_review(struct weft_stall_timer *timer, struct weft_request *const *requests,
                          size_t count)
{
    int64_t now = weft_nanoseconds(), limit = (int64_t)(weft_settings.stall_report * WEFT_SECOND);
    if (!timer->began)
        timer->began = now;
    if (now - timer->began < MOMENT)
        return timer->began + MOMENT;
    if (!timer->stall)
        timer->stall = enlist(timer->began, requests, count);
    if (now - timer->began < limit)
        return timer->began + limit;
    struct weft_stall *stall = timer->stall;
    if (stall->overdue)
        return WEFT_NEVER;
    stall->overdue = true;

    pthread_mutex_lock(&stalls.lock);
    note_requests(&stall->waiter, requests, count);
    size_t listed = stalls.count;
    struct weft_waiter *waiters = stall->reported ? nullptr : copy_waiters(now - limit / 2);
    pthread_mutex_unlock(&stalls.lock);
    if (waiters)
        weft_stall_report(waiters, listed);
    free(waiters);
    return WEFT_NEVER;
}
