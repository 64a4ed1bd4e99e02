/* Prefix reductions by recursive doubling, a segment at a time. */
#include "coll/reduction.h"

/* Among the ranks from `first` up, each round doubles the run of ranks that a value covers. */
static void scan_from(struct weft_schedule *schedule, struct weft_reduction partial, int first,
                      void **spare)
{
    int rank = schedule->rank;
    for (int distance = 1; distance < schedule->size - first; distance *= 2) {
        if (distance < schedule->size - rank)
            weft_schedule_send(schedule, weft_reduction_buffer(&partial, partial.input),
                               rank + distance);
        if (distance <= rank - first)
            weft_reduction_absorb(schedule, &partial, rank - distance, spare);
        else
            weft_schedule_fence(schedule);
    }
    weft_reduction_settle(schedule, &partial);
}

static void scan_segment(struct weft_schedule *schedule, struct weft_reduction segment,
                         void **spare)
{
    scan_from(schedule, segment, 0, spare);
}

/* Every input moves up one rank, and the ranks above 0 scan what they got. */
static void exscan_segment(struct weft_schedule *schedule, struct weft_reduction segment,
                           void **spare)
{
    int rank = schedule->rank;
    struct weft_buffer outgoing = weft_reduction_buffer(&segment, segment.input);
    if (rank + 1 < schedule->size) {
        if (rank > 0 && segment.input == segment.output) {
            struct weft_buffer saved =
                weft_reduction_buffer(&segment, weft_reduction_spare(schedule, &segment, spare));
            weft_schedule_copy(schedule, saved, outgoing);
            outgoing = saved;
        }
        weft_schedule_send(schedule, outgoing, rank + 1);
    }
    if (rank > 0)
        weft_schedule_receive(schedule, weft_reduction_buffer(&segment, segment.output), rank - 1);
    weft_schedule_fence(schedule);
    segment.input = segment.output;
    if (rank > 0)
        scan_from(schedule, segment, 1, spare);
}

WEFT_INLINE void each_segment(struct weft_schedule *schedule,
                              const struct weft_reduction *reduction,
                              void (*emit)(struct weft_schedule *, struct weft_reduction, void **))
{
    MPI_Count step = weft_reduction_items_in(reduction, WEFT_SEGMENT_BYTES), done = 0;
    void *spare = nullptr;
    do {
        emit(schedule, weft_reduction_part(reduction, done, step), &spare);
        done += step;
    } while (done < reduction->count);
}

void weft_emit_scan(struct weft_schedule *schedule, const struct weft_reduction *reduction)
{
    each_segment(schedule, reduction, scan_segment);
}

void weft_emit_exscan(struct weft_schedule *schedule, const struct weft_reduction *reduction)
{
    each_segment(schedule, reduction, exscan_segment);
}
