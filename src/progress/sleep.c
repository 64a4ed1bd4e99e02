/* A sleeper subscribes to its requests by putting its endpoint in their `sleeper`. A completer that
 * takes it from there pushes the request on the endpoint's completion queue, and wakes the thread.
 * The sleeper does not return while a completer has yet to push. A completer has no fence, and may
 * miss a subscription while its own store is on its way; so until the sleeper has slept once,
 * briefly, it also looks at the requests themselves.
 *
 * One sleeper is the watcher. It sleeps on the process's bell, and serves the lanes that no waking
 * thread attends to. The others sleep on their own alarms. A sleeper that leaves and finds no
 * watcher wakes another, to take the post. In case the watcher has been stopped, the others poll
 * once after each long sleep.
 *
 * Each side writes (a push, `watcher`, `asleep`) and then reads what the other writes, and all of
 * that is sequentially consistent, so no wake-up is lost. A sleeper reads its futex word before it
 * looks for a reason to stay awake. */
#include "progress/sleep.h"

#include "progress/failure.h"
#include "progress/poll.h"
#include "progress/rest.h"

#include <sched.h>

constexpr int64_t FIRST_SLEEP = 50 * WEFT_MICROSECOND; /* see bell.h */
constexpr int64_t NAP = 500 * WEFT_MICROSECOND; /* while others attend to lanes, and may stop */
constexpr int64_t LONG_SLEEP = WEFT_SECOND;

static _Atomic(struct weft_endpoint *) watcher;

static void sound_alarm(struct weft_endpoint *endpoint)
{
    atomic_fetch_add(&endpoint->alarm, 1);
    weft_futex_wake(&endpoint->alarm);
}

WEFT_NOINLINE void weft_request_wake_sleeper(struct weft_request *request)
{
    weft_race_window();
    struct weft_endpoint *endpoint = atomic_exchange(&request->sleeper, nullptr);
    if (!endpoint)
        return;
    weft_race_window();
    weft_stack_push(&endpoint->completions, &request->completion);
    if (endpoint == weft_thread_endpoint)
        return;
    if (atomic_load(&watcher) == endpoint)
        weft_alarm_sound(&weft_shared.doorway.bell->chimes);
    else
        sound_alarm(endpoint);
}

struct sleep {
    struct weft_endpoint *self;
    struct weft_request *const *requests;
    size_t count;
    int64_t deadline;
    int64_t unsure_until; /* zero once the completion queue tells all */
};

static bool is_in_vain(const struct sleep *sleep)
{
    for (size_t index = 0; index < sleep->count; index++)
        if (sleep->requests[index] && weft_failure_dooms(sleep->requests[index]))
            return true;
    return false;
}

static bool is_over(struct sleep *sleep)
{
    if (weft_failure_is_declared() && is_in_vain(sleep))
        return true;
    if (sleep->unsure_until) {
        if (weft_nanoseconds() >= sleep->unsure_until)
            sleep->unsure_until = 0;
        for (size_t index = 0; index < sleep->count; index++)
            if (sleep->requests[index] && weft_request_done(sleep->requests[index]))
                return true;
    }
    return !weft_stack_empty(&sleep->self->completions) || weft_nanoseconds() >= sleep->deadline;
}

static int64_t time_left(const struct sleep *sleep, int64_t limit)
{
    return weft_clamp(sleep->deadline - weft_nanoseconds(), 0, limit);
}

/* Returns after it has done work, since more is likely to follow. */
static void watch(struct sleep *sleep)
{
    struct weft_endpoint *self = sleep->self;
    struct weft_bell *bell = weft_shared.doorway.bell;
    self->watching = true;
    weft_poll_attended(self);
    for (int64_t sure_from = 0;;) {
        uint32_t chimes = weft_alarm_count(&bell->chimes);
        uint64_t lanes = WEFT_ALL_LANES & ~weft_poll_attended(self);
        if (atomic_exchange(&bell->armed, lanes) != lanes)
            sure_from = weft_nanoseconds() + FIRST_SLEEP;
        /* By the clock, since a sleep may end at once. */
        bool newly_armed = weft_nanoseconds() < sure_from;
        weft_race_window();
        if (weft_poll_lanes(self, lanes) || weft_poll_sweep(self) || is_over(sleep))
            break;
        weft_guards_disown(self);
        int64_t limit = LONG_SLEEP;
        if (lanes != WEFT_ALL_LANES || weft_poll_unfinished(self))
            limit = NAP;
        else if (newly_armed || sleep->unsure_until)
            limit = FIRST_SLEEP;
        weft_rest(&bell->chimes, chimes, time_left(sleep, limit),
                  lanes == WEFT_ALL_LANES ? WEFT_WAKE_FOR_ANYTHING : WEFT_WAKE_FOR_NOTHING);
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

static void doze(struct sleep *sleep)
{
    struct weft_endpoint *self = sleep->self;
    atomic_store(&self->asleep, true);
    for (;;) {
        uint32_t alarm = atomic_load(&self->alarm);
        struct weft_endpoint *nobody = nullptr;
        if (is_over(sleep))
            break;
        if (atomic_compare_exchange_strong(&watcher, &nobody, self)) {
            watch(sleep);
            atomic_store(&watcher, nullptr);
            break;
        }
        weft_race_window();
        int64_t began = weft_nanoseconds();
        weft_futex_wait(&self->alarm, alarm,
                        time_left(sleep, sleep->unsure_until ? FIRST_SLEEP : LONG_SLEEP));
        if (weft_nanoseconds() - began >= LONG_SLEEP && weft_poll_lanes(self, WEFT_ALL_LANES))
            break;
    }
    atomic_store(&self->asleep, false);
    if (!atomic_load(&watcher))
        find_watcher();
}

void weft_sleep_on(struct weft_endpoint *self, struct weft_request *const *requests, size_t count,
                   int64_t deadline)
{
    /* Counts the pushes that may come. A request that is listed twice is subscribed once. */
    size_t owed = 0;
    for (size_t index = 0; index < count; index++)
        owed += requests[index] && !atomic_exchange(&requests[index]->sleeper, self);
    weft_guards_disown(self);
    doze(&(struct sleep){self, requests, count, deadline, weft_nanoseconds() + FIRST_SLEEP});

    for (size_t index = 0; index < count; index++)
        owed -= requests[index] && atomic_exchange(&requests[index]->sleeper, nullptr);
    while (owed > 0) {
        ck_stack_entry_t *completed = weft_stack_take(&self->completions);
        if (!completed)
            sched_yield();
        for (; completed; completed = completed->next)
            owed--;
    }
}
