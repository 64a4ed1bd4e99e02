#include "coll/nodes.h"

/* Direct, or by dissemination: each round doubles the number of ranks that a rank has heard from.
 */
void weft_emit_barrier(struct weft_schedule *schedule)
{
    if (schedule->node_size) {
        weft_emit_barrier_by_nodes(schedule);
        return;
    }
    const struct weft_buffer nothing = {};
    int rank = schedule->rank;
    bool is_one_round = weft_schedule_prefers_one_round(schedule, 0);
    for (int distance = 1; distance < schedule->size; distance += is_one_round ? 1 : distance) {
        weft_schedule_send(schedule, nothing, weft_rank_after(schedule, rank, distance));
        weft_schedule_receive(schedule, nothing, weft_rank_before(schedule, rank, distance));
        if (!is_one_round)
            weft_schedule_fence(schedule);
    }
}
