/* Broadcast down a tree: whole and wide for latency, or in segments and narrow for bandwidth. */
#include "coll/nodes.h"

enum { WHOLE_FANOUT = 4, PIPELINE_FANOUT = 2, SEGMENT_BYTES = 256 << 10 };

/* The tree is a heap, numbered from the root round the ring. */
static void pass_down(struct weft_schedule *schedule, struct weft_buffer buffer, int root,
                      int fanout)
{
    int place = weft_rank_before(schedule, schedule->rank, root);
    if (place > 0)
        weft_schedule_receive(schedule, buffer,
                              weft_rank_after(schedule, root, (place - 1) / fanout));
    /* Also ends the sends of the segment before, which have overlapped this receive. */
    weft_schedule_fence(schedule);
    int first_child = place * fanout + 1;
    for (int child = first_child; child < first_child + fanout && child < schedule->size; child++)
        weft_schedule_send(schedule, buffer, weft_rank_after(schedule, root, child));
}

static void pipeline(struct weft_schedule *schedule, struct weft_buffer buffer, int root)
{
    /* Segments are cut in bytes, since the ranks' datatypes may differ. */
    struct weft_buffer packed = buffer;
    if (buffer.layout)
        packed = weft_bytes_at(weft_schedule_scratch(schedule, buffer.bytes), 0, buffer.bytes);
    if (schedule->rank == root)
        weft_schedule_copy(schedule, packed, buffer);
    for (size_t done = 0; done < packed.bytes; done += SEGMENT_BYTES) {
        size_t bytes = weft_min(SEGMENT_BYTES, packed.bytes - done);
        pass_down(schedule, weft_bytes_at(packed.base, done, bytes), root, PIPELINE_FANOUT);
    }
    if (schedule->rank != root)
        weft_schedule_copy(schedule, buffer, packed);
}

void weft_emit_bcast(struct weft_schedule *schedule, struct weft_buffer buffer, int root)
{
    bool has_relays = schedule->size > 1 + WHOLE_FANOUT;
    if (schedule->node_size)
        weft_emit_bcast_by_nodes(schedule, buffer, root);
    else if (has_relays && buffer.bytes > (size_t)2 * SEGMENT_BYTES)
        pipeline(schedule, buffer, root);
    else if (weft_schedule_prefers_one_round(schedule, buffer.bytes))
        pass_down(schedule, buffer, root, schedule->size);
    else
        pass_down(schedule, buffer, root, WHOLE_FANOUT);
}
