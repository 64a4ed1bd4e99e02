/* Gather and scatter. The root must handle every block whatever the algorithm, so each goes
 * straight between its rank and the root, and is copied once. */
#include "coll/algorithms.h"

void weft_emit_gather(struct weft_schedule *schedule, const struct weft_buffer *own,
                      const struct weft_blocks *all, int root)
{
    if (schedule->rank != root) {
        weft_schedule_send(schedule, *own, root);
        return;
    }
    for (int distance = 1; distance < schedule->size; distance++) {
        int peer = weft_rank_after(schedule, root, distance);
        weft_schedule_receive_up_to(schedule, weft_block(all, peer), peer);
        weft_schedule_fence_if_full(schedule, distance);
    }
    if (own)
        weft_schedule_copy_up_to(schedule, weft_block(all, root), *own);
}

void weft_emit_scatter(struct weft_schedule *schedule, const struct weft_blocks *all,
                       const struct weft_buffer *own, int root)
{
    if (schedule->rank != root) {
        weft_schedule_receive_up_to(schedule, *own, root);
        return;
    }
    for (int distance = 1; distance < schedule->size; distance++) {
        int peer = weft_rank_after(schedule, root, distance);
        weft_schedule_send(schedule, weft_block(all, peer), peer);
        weft_schedule_fence_if_full(schedule, distance);
    }
    if (own)
        weft_schedule_copy_up_to(schedule, *own, weft_block(all, root));
}
