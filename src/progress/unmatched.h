/* Finding, for a stall report, the waiting messages that are most like one that has not come. */
#pragma once

#include "progress/wire.h"

enum { WEFT_NEAR_MISSES = 3 };

struct weft_near_miss {
    struct weft_key key;
    size_t messages; /* with this key */
    size_t bytes;    /* of the first */
};

struct weft_unmatched {
    struct weft_near_miss closest[WEFT_NEAR_MISSES]; /* the very closest first */
    size_t count;
    size_t total;   /* messages in the lanes that were searched */
    int busy_lanes; /* the others */
};

/* Outside every guard. It enters each lane in turn, and gives up on one that stays occupied. */
struct weft_unmatched weft_unmatched_near(struct weft_key wanted);
