/* What the reductions share: the order in which operands are combined, and a partial result. */
#pragma once

#include "coll/algorithms.h"

/* The most data that a rank works on at a time in a long reduction. It bounds scratch memory, and
 * keeps data in the cache between its arrival, its combining and its departure. */
enum { WEFT_SEGMENT_BYTES = 512 << 10 };

/* Reduce, allreduce and reduce-scatter all follow one tree, whatever the algorithm, so they all
 * round alike. It is a full binary tree over the ranks in order. Its first `pairs` leaves hold two
 * ranks each, which are combined first, and the others hold one. */
struct weft_bracket {
    int leaves; /* a power of two */
    int pairs;
};

static inline struct weft_bracket weft_bracket_of(int ranks)
{
    int leaves = 1 << (31 - __builtin_clz((unsigned)ranks));
    return (struct weft_bracket){leaves, ranks - leaves};
}

static inline int weft_bracket_leaf_of(struct weft_bracket bracket, int rank)
{
    return rank < 2 * bracket.pairs ? rank / 2 : rank - bracket.pairs;
}

/* For the leaf after the last, this is the number of ranks. */
static inline int weft_bracket_first_rank(struct weft_bracket bracket, int leaf)
{
    return leaf < bracket.pairs ? 2 * leaf : leaf + bracket.pairs;
}

static inline size_t weft_reduction_bytes(const struct weft_reduction *reduction)
{
    return (size_t)reduction->count * (size_t)reduction->datatype->size;
}

/* How many items make up `bytes`: at least one. */
static inline MPI_Count weft_reduction_items_in(const struct weft_reduction *reduction,
                                                size_t bytes)
{
    return (MPI_Count)weft_max(1, bytes / weft_max(1, (size_t)reduction->datatype->size));
}

/* The same reduction on at most `count` items from `first`. */
static inline struct weft_reduction weft_reduction_part(const struct weft_reduction *whole,
                                                        MPI_Count first, MPI_Count count)
{
    struct weft_reduction part = *whole;
    part.input = weft_datatype_item(whole->datatype, whole->input, first);
    part.output = weft_datatype_item(whole->datatype, whole->output, first);
    part.count = weft_count_min(count, whole->count - first);
    return part;
}

/* Scratch memory for several arrays of items, laid out as the program's are, since that is how an
 * operator expects them. Array i has its base at first + i * pitch. */
struct weft_arrays {
    void *first;
    MPI_Aint pitch;
};

struct weft_arrays weft_reduction_scratch(struct weft_schedule *schedule,
                                          const struct weft_datatype *datatype, MPI_Count count,
                                          int arrays);

/* The input, cut as a reduce-scatter cuts the result. */
struct weft_blocks weft_reduction_shares(struct weft_schedule *schedule,
                                         const struct weft_reduction *reduction,
                                         const MPI_Count *counts);

/* The items at `base`, as many as the reduction has. */
WEFT_INLINE struct weft_buffer weft_reduction_buffer(const struct weft_reduction *reduction,
                                                     const void *base)
{
    return weft_datatype_buffer(reduction->datatype, base, reduction->count);
}

/* Scratch memory for the reduction's items, made on first need and remembered in *spare. Of the
 * calls that share one, the first must be the longest. */
WEFT_INLINE void *weft_reduction_spare(struct weft_schedule *schedule,
                                       const struct weft_reduction *reduction, void **spare)
{
    if (!*spare)
        *spare = weft_reduction_scratch(schedule, reduction->datatype, reduction->count, 1).first;
    return *spare;
}

/* Combines the input with a partial result from `source`, the lower rank's on the left, into the
 * output, which then is the input. This is a fence, except for sends from other buffers. */
WEFT_INLINE void weft_reduction_take_in(struct weft_schedule *schedule,
                                        struct weft_reduction *partial, int source, void **spare)
{
    enum { LEAST_BYTES_TO_ABSORB = 1024 };
    struct weft_buffer output = weft_reduction_buffer(partial, partial->output);
    const void *own = partial->input;
    partial->input = partial->output;
    if (output.bytes >= LEAST_BYTES_TO_ABSORB &&
        weft_schedule_try_absorb(schedule, partial->op, partial->datatype, own, output, source))
        return;

    void *theirs =
        own == partial->output ? weft_reduction_spare(schedule, partial, spare) : partial->output;
    weft_schedule_receive(schedule, weft_reduction_buffer(partial, theirs), source);
    weft_schedule_fence_receives(schedule);
    if (schedule->send_count > 0 || schedule->plan)
        weft_schedule_fence_sends_from(schedule, output);
    bool theirs_first = source < schedule->rank;
    weft_schedule_combine(schedule, partial->op, partial->datatype, theirs_first ? theirs : own,
                          theirs_first ? own : theirs, partial->output, partial->count);
}

/* The same, as a full fence. */
WEFT_INLINE void weft_reduction_absorb(struct weft_schedule *schedule,
                                       struct weft_reduction *partial, int source, void **spare)
{
    weft_reduction_take_in(schedule, partial, source, spare);
    weft_schedule_fence(schedule);
}

/* Copies the input to the output, unless a partial result is there already. */
WEFT_INLINE void weft_reduction_settle(struct weft_schedule *schedule,
                                       const struct weft_reduction *partial)
{
    if (partial->input != partial->output)
        weft_schedule_copy(schedule, weft_reduction_buffer(partial, partial->output),
                           weft_reduction_buffer(partial, partial->input));
}
