/* Deadlines in order, on libc's balanced tree. */
#pragma once

#include <stdint.h>

struct weft_cm_timer {
    int64_t due;
    bool running;
};

/* Zero is empty. */
struct weft_cm_timers {
    void *tree;
    struct weft_cm_timer *first;
};

/* Either may be given a timer that runs, or one that does not. */
void weft_cm_timer_start(struct weft_cm_timers *timers, struct weft_cm_timer *timer, int64_t due);
void weft_cm_timer_stop(struct weft_cm_timers *timers, struct weft_cm_timer *timer);
