/* The bandwidth-optimal core of the long reductions. Every rank owns a block of the input, and
 * receives and combines all ranks' values for it, a slice at a time. */
#pragma once

#include "coll/reduction.h"

/* With shorter blocks, a message between every two ranks costs more than it saves. */
enum { WEFT_SLICE_LEAST_BYTES = 16 << 10 };

struct weft_slices {
    struct weft_schedule *schedule;
    const struct weft_reduction *reduction;
    MPI_Count count; /* items in a whole slice */
    struct weft_arrays arrivals;
};

static inline bool weft_slices_pay(const struct weft_schedule *schedule,
                                   const struct weft_reduction *reduction)
{
    return weft_reduction_bytes(reduction) >= (size_t)schedule->size * WEFT_SLICE_LEAST_BYTES &&
           schedule->size > 1;
}

/* No block will have more than `longest_block` items. */
struct weft_slices weft_slices_prepare(struct weft_schedule *schedule,
                                       const struct weft_reduction *reduction,
                                       MPI_Count longest_block);

/* Reduces the slice that starts `offset` items into each block, and returns the length of this
 * rank's. Its `result` is either its own input slice, or overlaps no slice of this step. Among
 * up to WEFT_SCHEDULE_WIDTH / 2 ranks, a message for each peer may still be under way on entry. All
 * steps are over afterwards. */
MPI_Count weft_slices_reduce(const struct weft_slices *slices, const struct weft_blocks *input,
                             MPI_Count offset, void *result);
