#include "cm_udcm/timers.h"

#include "util/fatal.h"

#include <search.h>

static int compare(const void *left, const void *right)
{
    const struct weft_cm_timer *a = left, *b = right;
    if (a->due != b->due)
        return a->due < b->due ? -1 : 1;
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* A search for something below every timer visits the first one last. */
static int go_lower(const void *key, const void *timer)
{
    struct weft_cm_timers *const *timers = key;
    (*timers)->first = (struct weft_cm_timer *)timer;
    return -1;
}

void weft_cm_timer_start(struct weft_cm_timers *timers, struct weft_cm_timer *timer, int64_t due)
{
    weft_cm_timer_stop(timers, timer);
    *timer = (struct weft_cm_timer){.due = due, .running = true};
    if (!tsearch(timer, &timers->tree, compare))
        weft_fatal("out of memory: cannot start a connection's timer");
    if (!timers->first || compare(timer, timers->first) < 0)
        timers->first = timer;
}

void weft_cm_timer_stop(struct weft_cm_timers *timers, struct weft_cm_timer *timer)
{
    if (!timer->running)
        return;
    timer->running = false;
    tdelete(timer, &timers->tree, compare);
    if (timers->first == timer) {
        timers->first = nullptr;
        (void)tfind(&timers, &timers->tree, go_lower);
    }
}
