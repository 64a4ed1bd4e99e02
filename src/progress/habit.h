/* Whether a thread, having started a large transfer, waits for it or goes off to compute. It is
 * expected to do as it did last time. Fragments are the faster way only if both ends attend to
 * them; a fetch needs just one. A wrong guess costs time, and nothing else. */
#pragma once

#include "util/compiler.h"
#include "util/futex.h"

constexpr int64_t WEFT_PROMPTLY = 20 * WEFT_MICROSECOND;

struct weft_habit {
    int64_t started; /* when it last started one, or zero if it has waited since */
    bool computes;
    bool waiting;
};

/* Call on starting a large transfer, or on moving one along. */
static inline bool weft_habit_attends(struct weft_habit *habit)
{
    if (habit->waiting)
        return true;
    habit->started = weft_nanoseconds();
    return !habit->computes;
}

WEFT_INLINE void weft_habit_begin_wait(struct weft_habit *habit)
{
    habit->waiting = true;
    if (weft_likely(!habit->started))
        return;
    habit->computes = weft_nanoseconds() - habit->started > WEFT_PROMPTLY;
    habit->started = 0;
}

WEFT_INLINE void weft_habit_end_wait(struct weft_habit *habit)
{
    habit->waiting = false;
}

/* For a thread that has something else to do, such as one that tests. */
WEFT_INLINE void weft_habit_stay_away(struct weft_habit *habit)
{
    habit->computes = true;
}
