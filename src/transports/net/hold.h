/* Coalescing. The first record that a thread writes to a link leaves at once. Those that it writes
 * close behind are held, and leave together: when it next waits or tests, when any thread polls
 * their lane, when they fill half a packet, or when a timer wakes the helper.
 *
 * The writer commits a record and then exchanges `held` for true. A releaser exchanges it for false
 * and then submits the source. Both acquire and release, so the record either is seen by that
 * submission, or finds the link free and queues it again. */
#pragma once

#include "util/compiler.h"

#include <ck_stack.h>

/* Who releases what a thread leaves held when it goes off to compute. */
enum weft_holding { WEFT_HOLD_NOTHING, WEFT_HOLD_FOR_HELPER, WEFT_HOLD_FOR_POLLERS };

struct weft_hold {
    _Atomic bool held;
    ck_stack_entry_t entry;
    struct weft_source *source;

    /* The writer's: when a record last left at once. */
    uintptr_t burst;
    int64_t time;
};

void weft_holds_start(enum weft_holding wanted);
void weft_holds_stop(void);

/* By the writer, after a commit. If this is false, it submits the source and calls the next. */
bool weft_hold_try(struct weft_hold *hold, int lane);
void weft_hold_begin_burst(struct weft_hold *hold);

/* The lanes on which this thread may have held something. */
extern thread_local uint64_t weft_lanes_held_here;

/* Outside every port. Releases the links of these lanes and of this thread's, and ends its burst.
 */
void weft_holds_release(uint64_t lanes);

/* For a wait or test that has no need to poll. */
WEFT_INLINE void weft_holds_release_own(void)
{
    if (weft_unlikely(weft_lanes_held_here))
        weft_holds_release(0);
}

/* A descriptor, or -1. The sleeper that finds it readable calls the next. */
int weft_holds_timer(void);
void weft_holds_expire(void);
