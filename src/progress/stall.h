/* Explaining a wait that lasts longer than WEFT_STALL_REPORT. */
#pragma once

#include "progress/request.h"
#include "util/settings.h"

constexpr int64_t WEFT_NEVER = INT64_MAX;

struct weft_stall;

/* What a wait keeps. It starts as zeros; the first check sets `began`, unless the wait has. */
struct weft_stall_timer {
    int64_t began;
    struct weft_stall *stall; /* once it has lasted long enough to be listed */
};

int64_t weft_stall_review(struct weft_stall_timer *timer, struct weft_request *const *requests,
                          size_t count);
void weft_stall_delist(struct weft_stall *stall);

/* Call now and then during a wait, outside every guard, and again by the time that it returns.
 * null entries are skipped. */
static inline int64_t weft_stall_check(struct weft_stall_timer *timer,
                                       struct weft_request *const *requests, size_t count)
{
    return weft_settings.stall_report > 0 ? weft_stall_review(timer, requests, count) : WEFT_NEVER;
}

static inline void weft_stall_end(const struct weft_stall_timer *timer)
{
    if (timer->stall)
        weft_stall_delist(timer->stall);
}
