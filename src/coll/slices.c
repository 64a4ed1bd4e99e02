#include "coll/slices.h"

/* Such a slice is sent with no handshake, and stays in the nearest caches until it is passed on. */
enum { SLICE_MOST_BYTES = 32 << 10 };

/* Where the operands of this rank's slice lie. */
struct operands {
    const struct weft_slices *slices;
    MPI_Count count;
    const void *own;
    void *result;
};

struct weft_slices weft_slices_prepare(struct weft_schedule *schedule,
                                       const struct weft_reduction *reduction,
                                       MPI_Count longest_block)
{
    size_t bytes = weft_max(WEFT_SEGMENT_BYTES / (size_t)schedule->size, WEFT_SLICE_LEAST_BYTES);
    bytes = weft_min(bytes, SLICE_MOST_BYTES);
    MPI_Count count = weft_count_min(weft_reduction_items_in(reduction, bytes), longest_block);
    return (struct weft_slices){
        schedule, reduction, count,
        weft_reduction_scratch(schedule, reduction->datatype, count, schedule->size - 1)};
}

static MPI_Count slice_count(const struct weft_slices *slices, const struct weft_blocks *input,
                             int owner, MPI_Count offset)
{
    MPI_Count left = weft_block_count(input, owner) - offset;
    return left > 0 ? weft_count_min(left, slices->count) : 0;
}

/* The last peer's slice lands in the result if that is free, as the total builds up there. */
static void *arrival_from(const struct operands *operands, int peer)
{
    const struct weft_schedule *schedule = operands->slices->schedule;
    const struct weft_arrays *arrivals = &operands->slices->arrivals;
    int index = peer < schedule->rank ? peer : peer - 1;
    if (index == schedule->size - 2 && operands->result != operands->own)
        return operands->result;
    return weft_displace(arrivals->first, index * arrivals->pitch);
}

/* The combined value of two or more ranks before `end` overwrites the last peer's among them. */
static void *total_before(const struct operands *operands, int end)
{
    return arrival_from(operands, end - 1 == operands->slices->schedule->rank ? end - 2 : end - 1);
}

static const void *value_of(const struct operands *operands, int first, int end)
{
    bool is_own = first == operands->slices->schedule->rank && end == first + 1;
    return is_own ? operands->own : total_before(operands, end);
}

/* Combines the value of ranks [first, middle) with that of [middle, end). */
static void merge(const struct operands *operands, int first, int middle, int end)
{
    const struct weft_slices *slices = operands->slices;
    bool is_last = end - first == slices->schedule->size;
    weft_schedule_combine(slices->schedule, slices->reduction->op, slices->reduction->datatype,
                          value_of(operands, first, middle), value_of(operands, middle, end),
                          is_last ? operands->result : total_before(operands, end),
                          operands->count);
}

static void combine_along_tree(const struct operands *operands)
{
    struct weft_bracket bracket = weft_bracket_of(operands->slices->schedule->size);
    for (int rank = 0; rank < 2 * bracket.pairs; rank += 2)
        merge(operands, rank, rank + 1, rank + 2);
    for (int width = 1; width < bracket.leaves; width *= 2)
        for (int leaf = 0; leaf < bracket.leaves; leaf += 2 * width)
            merge(operands, weft_bracket_first_rank(bracket, leaf),
                  weft_bracket_first_rank(bracket, leaf + width),
                  weft_bracket_first_rank(bracket, leaf + 2 * width));
}

static const void *slice_address(const struct weft_blocks *input, int owner, MPI_Count offset)
{
    return weft_datatype_item(input->datatype, weft_block_address(input, owner), offset);
}

MPI_Count weft_slices_reduce(const struct weft_slices *slices, const struct weft_blocks *input,
                             MPI_Count offset, void *result)
{
    struct weft_schedule *schedule = slices->schedule;
    int rank = schedule->rank;
    struct operands operands = {slices, slice_count(slices, input, rank, offset),
                                slice_address(input, rank, offset), result};

    for (int distance = 1; distance < schedule->size; distance++) {
        int owner = weft_rank_after(schedule, rank, distance);
        int source = weft_rank_before(schedule, rank, distance);
        struct weft_buffer out =
            weft_datatype_buffer(input->datatype, slice_address(input, owner, offset),
                                 slice_count(slices, input, owner, offset));
        struct weft_buffer in =
            weft_datatype_buffer(input->datatype, arrival_from(&operands, source), operands.count);
        if (out.bytes > 0)
            weft_schedule_send(schedule, out, owner);
        if (in.bytes > 0)
            weft_schedule_receive(schedule, in, source);
        weft_schedule_fence_if_full(schedule, distance);
    }
    weft_schedule_fence_receives(schedule);
    combine_along_tree(&operands);
    weft_schedule_fence(schedule);
    return operands.count;
}
