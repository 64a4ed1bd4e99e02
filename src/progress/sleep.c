/* A sleeper subscribes to its requests by putting its endpoint in their states. A completer that
 * finds it there pushes the request on the endpoint's completion queue, and wakes the thread. The
 * sleeper does not return while a completer has yet to push, since that still touches the request.
 *
 * One sleeper is the watcher. It sleeps on the process's bell, and serves the lanes that no waking
 * thread attends to. The others sleep on their own alarms. A sleeper that leaves and finds no
 * watcher wakes another, to take the post.
 *
 * Each side writes (a push, `watcher`, `asleep`) and then reads what the other writes, and all of
 * that is sequentially consistent, so no wake-up is lost. A sleeper reads its futex word before it
 * looks for a reason to stay awake. */
#include "progress/sleep.h"

#include "progress/poll.h"

#include <sched.h>

#define FIRST_SLEEP (50 * WEFT_MICROSECOND) /* see bell.h */
#define NAP (500 * WEFT_MICROSECOND)        /* while others attend to lanes, and may stop */
#define LONG_SLEEP WEFT_SECOND

static _Atomic(struct weft_endpoint *) watcher;

static void sound_alarm(struct weft_endpoint *endpoint)
{
    atomic_fetch_add(&endpoint->alarm, 1);
    weft_futex_wake(&endpoint->alarm);
}

void weft_sleep_notify(struct weft_endpoint *endpoint, struct weft_request *request)
{
    weft_race_window();
    weft_stack_push(&endpoint->completions, &request->task.item.entry);
    if (endpoint == weft_thread_endpoint)
        return;
    if (atomic_load(&watcher) == endpoint)
        weft_bell_strike(weft_shared.limits.bell);
    else
        sound_alarm(endpoint);
}

static bool has_completions(struct weft_endpoint *self)
{
    return !weft_stack_empty(&self->completions);
}

/* Returns after it has done work, since more is likely to follow. */
static void watch(struct weft_endpoint *self)
{
    struct weft_bell *bell = weft_shared.limits.bell;
    self->watching = true;
    weft_poll_attended(self);
    for (uint64_t watched = 0;;) {
        uint32_t chimes = atomic_load(&bell->chimes);
        uint64_t lanes = WEFT_ALL_LANES & ~weft_poll_attended(self);
        bool newly_armed = atomic_exchange(&bell->armed, lanes) != lanes || lanes != watched;
        watched = lanes;
        weft_race_window();
        if (weft_poll_lanes(self, lanes) || weft_poll_sweep(self) || has_completions(self))
            break;
        weft_guards_disown(self);
        int64_t limit = LONG_SLEEP;
        if (lanes != WEFT_ALL_LANES || weft_poll_unfinished(self))
            limit = NAP;
        else if (newly_armed)
            limit = FIRST_SLEEP;
        weft_futex_wait(&bell->chimes, chimes, limit);
    }
    atomic_store(&bell->armed, 0);
    self->watching = false;
}

static void find_watcher(void)
{
    for (struct weft_endpoint *endpoint = weft_endpoints(); endpoint; endpoint = endpoint->next) {
        if (atomic_load(&endpoint->asleep)) {
            sound_alarm(endpoint);
            return;
        }
    }
}

static void doze(struct weft_endpoint *self)
{
    atomic_store(&self->asleep, true);
    for (;;) {
        uint32_t alarm = atomic_load(&self->alarm);
        struct weft_endpoint *nobody = NULL;
        if (has_completions(self))
            break;
        if (atomic_compare_exchange_strong(&watcher, &nobody, self)) {
            watch(self);
            atomic_store(&watcher, NULL);
            break;
        }
        weft_race_window();
        weft_futex_wait(&self->alarm, alarm, LONG_SLEEP);
    }
    atomic_store(&self->asleep, false);
    if (!atomic_load(&watcher))
        find_watcher();
}

static bool swap_state(struct weft_request *request, uintptr_t from, uintptr_t to)
{
    /* Pairs both ways with the exchange in weft_request_finish(). */
    return atomic_compare_exchange_strong_explicit(&request->state, &from, to, memory_order_acq_rel,
                                                   memory_order_acquire);
}

void weft_sleep_on(struct weft_endpoint *self, struct weft_request *const *requests, size_t count)
{
    size_t subscribed = 0;
    while (subscribed < count &&
           (!requests[subscribed] ||
            swap_state(requests[subscribed], WEFT_REQUEST_PENDING, (uintptr_t)self)))
        subscribed++;
    weft_guards_disown(self);
    if (subscribed == count)
        doze(self);

    size_t owed = 0;
    for (size_t index = 0; index < subscribed; index++)
        if (requests[index] && !swap_state(requests[index], (uintptr_t)self, WEFT_REQUEST_PENDING))
            owed++;
    while (owed > 0) {
        ck_stack_entry_t *completed = weft_stack_take(&self->completions);
        if (!completed)
            sched_yield();
        for (; completed; completed = completed->next)
            owed--;
    }
}
