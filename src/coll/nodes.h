/* Collectives in two levels, for a schedule with a `node_size`: within each node, and between
 * nodes. Data crosses the network once for each node, not once for each rank. Each level is one of
 * the usual algorithms, on a part of the ranks. They leave nothing under way. */
#pragma once

#include "coll/algorithms.h"

void weft_emit_barrier_by_nodes(struct weft_schedule *schedule);
void weft_emit_bcast_by_nodes(struct weft_schedule *schedule, struct weft_buffer buffer, int root);

/* The blocks are regular. */
void weft_emit_allgather_by_nodes(struct weft_schedule *schedule, const struct weft_buffer *own,
                                  const struct weft_blocks *all);

/* Only then is each node a subtree of the bracket, so that the result keeps its bits. */
static inline bool weft_may_reduce_by_nodes(const struct weft_schedule *schedule)
{
    return schedule->node_size && !(schedule->node_size & (schedule->node_size - 1));
}

void weft_emit_allreduce_by_nodes(struct weft_schedule *schedule,
                                  const struct weft_reduction *reduction);
