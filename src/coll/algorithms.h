/* The collectives, each as steps emitted to a schedule.
 *
 * Where there is a choice of algorithm, it rests only on what every rank knows alike: the number
 * of ranks, whether they share a node, and sizes in bytes, never counts or layouts. Reductions are
 * the exception, since all their ranks pass the same count and datatype.
 *
 * Each starts on a schedule with nothing under way, and may leave steps for the next fence. */
#pragma once

#include "coll/blocks.h"
#include "coll/schedule.h"

void weft_emit_barrier(struct weft_schedule *schedule);

void weft_emit_bcast(struct weft_schedule *schedule, struct weft_buffer buffer, int root);

/* `own` is this rank's block, or null if that is in place. Only the root reads `all`. */
void weft_emit_gather(struct weft_schedule *schedule, const struct weft_buffer *own,
                      const struct weft_blocks *all, int root);
void weft_emit_scatter(struct weft_schedule *schedule, const struct weft_blocks *all,
                       const struct weft_buffer *own, int root);
void weft_emit_allgather(struct weft_schedule *schedule, const struct weft_buffer *own,
                         const struct weft_blocks *all);

/* `outgoing` is null if the exchange is in place. */
void weft_emit_alltoall(struct weft_schedule *schedule, const struct weft_blocks *outgoing,
                        const struct weft_blocks *incoming);

/* A block for each destination of the topology, and one for each source. */
void weft_emit_neighbor_alltoall(struct weft_schedule *schedule,
                                 const struct weft_topology *topology,
                                 const struct weft_blocks *outgoing,
                                 const struct weft_blocks *incoming);

/* The items that a reduction works on. In place, `input` equals `output`. */
struct weft_reduction {
    const void *input;
    void *output;
    MPI_Count count;
    struct weft_datatype *datatype;
    struct weft_op *op;
};

static inline struct weft_reduction weft_reduction_of(const void *sendbuf, void *recvbuf,
                                                      MPI_Count count,
                                                      struct weft_datatype *datatype,
                                                      struct weft_op *op)
{
    return (struct weft_reduction){sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, recvbuf, count,
                                   datatype, op};
}

void weft_emit_reduce(struct weft_schedule *schedule, const struct weft_reduction *reduction,
                      int root);
void weft_emit_allreduce(struct weft_schedule *schedule, const struct weft_reduction *reduction);

/* The reduction's count is that of the whole input. Rank i gets counts[i] items of the result, or
 * an equal share if `counts` is null. */
void weft_emit_reduce_scatter(struct weft_schedule *schedule,
                              const struct weft_reduction *reduction, const MPI_Count *counts);

void weft_emit_scan(struct weft_schedule *schedule, const struct weft_reduction *reduction);
void weft_emit_exscan(struct weft_schedule *schedule, const struct weft_reduction *reduction);
