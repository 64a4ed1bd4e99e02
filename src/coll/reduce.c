#include "coll/slices.h"

/* The rank that holds the value of ranks [first, end): the root wherever it can be. */
static int holder_of(int first, int end, int root)
{
    return first <= root && root < end ? root : first;
}

struct climb {
    struct weft_schedule *schedule;
    struct weft_reduction partial;
    int root;
    bool has_output;
    void *spare;
};

/* Joins the values of ranks [first, middle) and [middle, end), one of which this rank holds.
 * Returns whether it holds the joint value. */
static bool join(struct climb *climb, int first, int middle, int end)
{
    struct weft_schedule *schedule = climb->schedule;
    struct weft_reduction *partial = &climb->partial;
    int holder = holder_of(first, end, climb->root);
    if (holder != schedule->rank) {
        weft_schedule_send(schedule, weft_reduction_buffer(partial, partial->input), holder);
        return false;
    }
    if (!climb->has_output) {
        partial->output =
            weft_reduction_scratch(schedule, partial->datatype, partial->count, 1).first;
        climb->has_output = true;
    }
    /* The other half lacks the root, so its first rank holds its value. */
    weft_reduction_absorb(schedule, partial, holder < middle ? middle : first, &climb->spare);
    return true;
}

static void climb_tree(struct weft_schedule *schedule, const struct weft_reduction *reduction,
                       int root)
{
    struct climb climb = {schedule, *reduction, root, .has_output = schedule->rank == root};
    struct weft_bracket bracket = weft_bracket_of(schedule->size);
    int leaf = weft_bracket_leaf_of(bracket, schedule->rank);
    if (leaf < bracket.pairs && !join(&climb, 2 * leaf, 2 * leaf + 1, 2 * leaf + 2))
        return;
    for (int width = 1; width < bracket.leaves; width *= 2) {
        int first = leaf & -(2 * width);
        if (!join(&climb, weft_bracket_first_rank(bracket, first),
                  weft_bracket_first_rank(bracket, first + width),
                  weft_bracket_first_rank(bracket, first + 2 * width)))
            return;
    }
    weft_reduction_settle(schedule, &climb.partial);
}

static void reduce_slices_and_gather(struct weft_schedule *schedule,
                                     const struct weft_reduction *reduction, int root)
{
    struct weft_datatype *datatype = reduction->datatype;
    int size = schedule->size;
    bool is_root = schedule->rank == root;
    struct weft_slices slices = weft_slices_prepare(
        schedule, reduction, weft_blocks_split(nullptr, reduction->count, datatype, size).count);
    void *spare =
        is_root ? nullptr : weft_reduction_scratch(schedule, datatype, slices.count, 1).first;

    for (MPI_Count done = 0; done < reduction->count; done += slices.count * size) {
        struct weft_reduction segment = weft_reduction_part(reduction, done, slices.count * size);
        struct weft_blocks input = weft_blocks_split(segment.input, segment.count, datatype, size);
        struct weft_blocks output =
            weft_blocks_split(segment.output, segment.count, datatype, size);
        void *result = is_root ? weft_block_address(&output, root) : spare;
        MPI_Count count = weft_slices_reduce(&slices, &input, 0, result);
        struct weft_buffer own = weft_datatype_buffer(datatype, result, count);
        weft_emit_gather(schedule, &own, &output, root);
        weft_schedule_fence(schedule);
    }
}

void weft_emit_reduce(struct weft_schedule *schedule, const struct weft_reduction *reduction,
                      int root)
{
    if (weft_slices_pay(schedule, reduction))
        reduce_slices_and_gather(schedule, reduction, root);
    else
        climb_tree(schedule, reduction, root);
}
