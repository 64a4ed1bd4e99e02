/* The collectives of an intercommunicator. Each is as its namesake in algorithms.h, except that
 * blocks belong to the ranks of the remote group, and that `root` may be MPI_ROOT or MPI_PROC_NULL.
 * Nothing is in place. */
#pragma once

#include "coll/algorithms.h"

void weft_emit_inter_bcast(struct weft_schedule *schedule, struct weft_buffer buffer, int root);

void weft_emit_inter_gather(struct weft_schedule *schedule, const struct weft_buffer *own,
                            const struct weft_blocks *all, int root);
void weft_emit_inter_scatter(struct weft_schedule *schedule, const struct weft_blocks *all,
                             const struct weft_buffer *own, int root);

/* Also the allgathers, whose outgoing blocks are all one. */
void weft_emit_inter_alltoall(struct weft_schedule *schedule, const struct weft_blocks *outgoing,
                              const struct weft_blocks *incoming);

void weft_emit_inter_reduce(struct weft_schedule *schedule, const struct weft_reduction *reduction,
                            int root);
void weft_emit_inter_allreduce(struct weft_schedule *schedule,
                               const struct weft_reduction *reduction);

/* `counts` are for the local group. */
void weft_emit_inter_reduce_scatter(struct weft_schedule *schedule,
                                    const struct weft_reduction *reduction,
                                    const MPI_Count *counts);
