/* The algorithms, by length: one round, recursive doubling, recursive halving, and slices. */
#include "coll/nodes.h"
#include "coll/slices.h"

enum { HALVING_LEAST_BYTES = 8 << 10, HALVING_LEAST_LEAVES = 4 };

/* The leaves swap whole partial results, with a partner twice as far away each round. */
WEFT_INLINE void double_up(struct weft_schedule *schedule, struct weft_bracket bracket,
                           struct weft_reduction *partial, void **spare)
{
    int leaf = weft_bracket_leaf_of(bracket, schedule->rank);
    for (int width = 1; width < bracket.leaves; width *= 2) {
        int partner = weft_bracket_first_rank(bracket, leaf ^ width);
        weft_schedule_send(schedule, weft_reduction_buffer(partial, partial->input), partner);
        weft_reduction_absorb(schedule, partial, partner, spare);
    }
}

/* Rabenseifner's algorithm. The partners are the same, but each round they split the items
 * between them; then they retrace the rounds to swap their finished parts. */
static void halve_and_return(struct weft_schedule *schedule, struct weft_bracket bracket,
                             struct weft_reduction partial, void *spare)
{
    struct {
        int partner;
        struct weft_buffer kept, given;
    } rounds[32];
    int leaf = weft_bracket_leaf_of(bracket, schedule->rank), round = 0;

    for (int width = 1; width < bracket.leaves; width *= 2, round++) {
        MPI_Count middle = partial.count / 2;
        struct weft_reduction low = weft_reduction_part(&partial, 0, middle);
        struct weft_reduction high = weft_reduction_part(&partial, middle, partial.count);
        struct weft_reduction given = leaf & width ? low : high;
        int partner = weft_bracket_first_rank(bracket, leaf ^ width);
        partial = leaf & width ? high : low;
        weft_schedule_send(schedule, weft_reduction_buffer(&given, given.input), partner);
        weft_reduction_absorb(schedule, &partial, partner, &spare);
        rounds[round].partner = partner;
        rounds[round].kept = weft_reduction_buffer(&partial, partial.output);
        rounds[round].given = weft_reduction_buffer(&given, given.output);
    }
    while (round-- > 0) {
        weft_schedule_send(schedule, rounds[round].kept, rounds[round].partner);
        weft_schedule_receive(schedule, rounds[round].given, rounds[round].partner);
        weft_schedule_fence(schedule);
    }
}

/* The second rank of a pair hands its input to the first, and sits out the rounds. */
WEFT_INLINE void reduce_among_leaves(struct weft_schedule *schedule, struct weft_reduction partial)
{
    int rank = schedule->rank;
    struct weft_bracket bracket = weft_bracket_of(schedule->size);
    bool is_paired = rank < 2 * bracket.pairs;
    void *spare = nullptr;

    if (is_paired && rank % 2 == 1) {
        weft_schedule_send(schedule, weft_reduction_buffer(&partial, partial.input), rank - 1);
        weft_schedule_fence(schedule);
        weft_schedule_receive(schedule, weft_reduction_buffer(&partial, partial.output), rank - 1);
        return;
    }
    if (is_paired)
        weft_reduction_absorb(schedule, &partial, rank + 1, &spare);
    if (bracket.leaves >= HALVING_LEAST_LEAVES &&
        weft_reduction_bytes(&partial) >= HALVING_LEAST_BYTES) {
        halve_and_return(schedule, bracket, partial, spare);
    } else {
        double_up(schedule, bracket, &partial, &spare);
        weft_reduction_settle(schedule, &partial);
    }
    if (is_paired)
        weft_schedule_send(schedule, weft_reduction_buffer(&partial, partial.output), rank + 1);
}

WEFT_NOINLINE static void reduce_slices_and_share(struct weft_schedule *schedule,
                                                  const struct weft_reduction *reduction)
{
    struct weft_datatype *datatype = reduction->datatype;
    int size = schedule->size;
    struct weft_slices slices = weft_slices_prepare(
        schedule, reduction, weft_blocks_split(nullptr, reduction->count, datatype, size).count);

    for (MPI_Count done = 0; done < reduction->count; done += slices.count * size) {
        struct weft_reduction segment = weft_reduction_part(reduction, done, slices.count * size);
        struct weft_blocks input = weft_blocks_split(segment.input, segment.count, datatype, size);
        struct weft_blocks output =
            weft_blocks_split(segment.output, segment.count, datatype, size);
        weft_slices_reduce(&slices, &input, 0, weft_block_address(&output, schedule->rank));
        /* With few ranks this leaves its messages under way, to travel with the next slices. */
        weft_emit_allgather(schedule, nullptr, &output);
    }
}

/* Two ranks move no more bytes by swapping all their input than by sharing the work, and neither
 * then waits for the other's result. Each keeps one slice ahead. */
WEFT_NOINLINE static void swap_slices(struct weft_schedule *schedule,
                                      const struct weft_reduction *reduction)
{
    int partner = 1 - schedule->rank;
    MPI_Count slice = weft_reduction_items_in(reduction, WEFT_MOST_PAYLOAD);
    void *spare = nullptr;
    for (MPI_Count done = 0; done < reduction->count; done += slice * WEFT_SCHEDULE_WIDTH) {
        struct weft_reduction segment =
            weft_reduction_part(reduction, done, slice * WEFT_SCHEDULE_WIDTH);
        for (MPI_Count first = 0; first < segment.count + slice; first += slice) {
            if (first < segment.count) {
                struct weft_reduction next = weft_reduction_part(&segment, first, slice);
                weft_schedule_send(schedule, weft_reduction_buffer(&next, next.input), partner);
            }
            if (first > 0) {
                struct weft_reduction last = weft_reduction_part(&segment, first - slice, slice);
                weft_reduction_take_in(schedule, &last, partner, &spare);
            }
        }
        weft_schedule_fence(schedule);
    }
}

/* Every rank takes all inputs as one slice. */
WEFT_NOINLINE static void reduce_in_one_round(struct weft_schedule *schedule,
                                              const struct weft_reduction *reduction)
{
    struct weft_reduction partial = *reduction;
    struct weft_slices slices = weft_slices_prepare(schedule, reduction, reduction->count);
    struct weft_blocks input =
        weft_blocks_repeated(reduction->input, reduction->count, reduction->datatype);
    void *spare = nullptr;
    void *result = reduction->input == reduction->output
                       ? weft_reduction_spare(schedule, reduction, &spare)
                       : reduction->output;
    weft_slices_reduce(&slices, &input, 0, result);
    partial.input = result;
    weft_reduction_settle(schedule, &partial);
}

void weft_emit_allreduce(struct weft_schedule *schedule, const struct weft_reduction *reduction)
{
    if (weft_may_reduce_by_nodes(schedule))
        weft_emit_allreduce_by_nodes(schedule, reduction);
    else if (schedule->size > 2 &&
             weft_schedule_prefers_one_round(schedule, weft_reduction_bytes(reduction)))
        reduce_in_one_round(schedule, reduction);
    else if (!weft_slices_pay(schedule, reduction))
        reduce_among_leaves(schedule, *reduction);
    else if (schedule->size == 2)
        swap_slices(schedule, reduction);
    else
        reduce_slices_and_share(schedule, reduction);
}
