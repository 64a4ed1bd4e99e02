/* Making progress. A thread polls the lanes that its own requests depend on, and now and then
 * sweeps the rest. It looks at a lane from outside, and enters only if there is work. */
#pragma once

#include "progress/lane.h"

enum { WEFT_POLLS_PER_LOOK_AROUND = 256 };

/* These return whether anything got further. */
bool weft_poll_lanes(struct weft_endpoint *self, uint64_t lanes);

/* Polls the lanes that no other thread is attending to, and helps peers with their fetches. */
bool weft_poll_sweep(struct weft_endpoint *self);

/* Polls the lanes, and on every so many calls those that others have long neglected. */
bool weft_poll_once(struct weft_endpoint *self, uint64_t lanes);

/* For calls that test, which may come rarely: it also sweeps if it has not done so lately. */
bool weft_poll_for_test(struct weft_endpoint *self, uint64_t lanes);

/* The lanes that another thread has served since this one last asked. */
uint64_t weft_poll_attended(struct weft_endpoint *self);

/* Whether any lane may have work that no ring of the bell would announce. */
bool weft_poll_unfinished(struct weft_endpoint *self);

/* A receive that serves itself stands in for a poll, but not for one that would look around. */
WEFT_INLINE bool weft_poll_may_be_skipped(const struct weft_endpoint *self)
{
    return (self->polls + 1) % WEFT_POLLS_PER_LOOK_AROUND != 0;
}

void weft_poll_count_visit(struct weft_endpoint *self, unsigned lane);
