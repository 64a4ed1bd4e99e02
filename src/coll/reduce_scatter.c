#include "coll/slices.h"

/* With short blocks, reducing everything everywhere takes the fewest rounds and links. */
static void reduce_all_and_pick(struct weft_schedule *schedule,
                                const struct weft_reduction *reduction, struct weft_blocks blocks)
{
    struct weft_reduction all = *reduction;
    all.output = weft_reduction_scratch(schedule, all.datatype, all.count, 1).first;
    weft_emit_allreduce(schedule, &all);
    weft_schedule_fence(schedule);

    blocks.base = all.output;
    MPI_Count count = weft_block_count(&blocks, schedule->rank);
    weft_schedule_copy(schedule, weft_datatype_buffer(all.datatype, reduction->output, count),
                       weft_block(&blocks, schedule->rank));
}

static void reduce_slices(struct weft_schedule *schedule, const struct weft_reduction *reduction,
                          const struct weft_blocks *blocks)
{
    struct weft_datatype *datatype = reduction->datatype;
    MPI_Count longest = 0;
    for (int i = 0; i < schedule->size; i++)
        if (weft_block_count(blocks, i) > longest)
            longest = weft_block_count(blocks, i);
    struct weft_slices slices = weft_slices_prepare(schedule, reduction, longest);

    /* In place, a slice of the result covers input of this step and earlier ones, but none of later
     * ones. So it waits in scratch memory until the step is over. */
    bool in_place = reduction->input == reduction->output;
    void *spare =
        in_place ? weft_reduction_scratch(schedule, datatype, slices.count, 1).first : nullptr;

    for (MPI_Count done = 0; done < longest; done += slices.count) {
        void *output = weft_datatype_item(datatype, reduction->output, done);
        MPI_Count count = weft_slices_reduce(&slices, blocks, done, in_place ? spare : output);
        if (in_place)
            weft_schedule_copy(schedule, weft_datatype_buffer(datatype, output, count),
                               weft_datatype_buffer(datatype, spare, count));
    }
}

void weft_emit_reduce_scatter(struct weft_schedule *schedule,
                              const struct weft_reduction *reduction, const MPI_Count *counts)
{
    struct weft_blocks blocks = weft_reduction_shares(schedule, reduction, counts);
    if (schedule->size == 1)
        weft_reduction_settle(schedule, reduction);
    else if (weft_slices_pay(schedule, reduction))
        reduce_slices(schedule, reduction, &blocks);
    else
        reduce_all_and_pick(schedule, reduction, blocks);
}
