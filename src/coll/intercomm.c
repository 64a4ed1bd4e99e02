/* Data that is the same for a whole group crosses once, by way of the group's rank 0. A block that
 * is one rank's goes straight there. */
#include "coll/intercomm.h"

#include "coll/reduction.h"

static void take_and_spread(struct weft_schedule *schedule, struct weft_buffer buffer, int source)
{
    if (schedule->rank == 0)
        weft_schedule_receive(schedule, buffer, weft_schedule_remote(schedule, source));
    weft_schedule_fence(schedule);
    weft_emit_bcast(schedule, buffer, 0);
}

void weft_emit_inter_bcast(struct weft_schedule *schedule, struct weft_buffer buffer, int root)
{
    weft_schedule_keep_local(schedule);
    if (root == MPI_ROOT)
        weft_schedule_send(schedule, buffer, weft_schedule_remote(schedule, 0));
    else if (root != MPI_PROC_NULL)
        take_and_spread(schedule, buffer, root);
}

void weft_emit_inter_gather(struct weft_schedule *schedule, const struct weft_buffer *own,
                            const struct weft_blocks *all, int root)
{
    if (root >= 0)
        weft_schedule_send(schedule, *own, weft_schedule_remote(schedule, root));
    for (int peer = 0; root == MPI_ROOT && peer < schedule->comm->peers; peer++) {
        weft_schedule_receive_up_to(schedule, weft_block(all, peer),
                                    weft_schedule_remote(schedule, peer));
        weft_schedule_fence_if_full(schedule, peer + 1);
    }
}

void weft_emit_inter_scatter(struct weft_schedule *schedule, const struct weft_blocks *all,
                             const struct weft_buffer *own, int root)
{
    if (root >= 0)
        weft_schedule_receive_up_to(schedule, *own, weft_schedule_remote(schedule, root));
    for (int peer = 0; root == MPI_ROOT && peer < schedule->comm->peers; peer++) {
        weft_schedule_send(schedule, weft_block(all, peer), weft_schedule_remote(schedule, peer));
        weft_schedule_fence_if_full(schedule, peer + 1);
    }
}

/* Both groups go round a ring as long as the larger, so a message has one step at both ends. */
void weft_emit_inter_alltoall(struct weft_schedule *schedule, const struct weft_blocks *outgoing,
                              const struct weft_blocks *incoming)
{
    const struct weft_comm *comm = schedule->comm;
    int ring = comm->size > comm->peers ? comm->size : comm->peers;
    for (int step = 0; step < ring; step++) {
        int destination = (comm->rank + step) % ring, source = (comm->rank + ring - step) % ring;
        if (destination < comm->peers)
            weft_schedule_send(schedule, weft_block(outgoing, destination),
                               weft_schedule_remote(schedule, destination));
        if (source < comm->peers)
            weft_schedule_receive_up_to(schedule, weft_block(incoming, source),
                                        weft_schedule_remote(schedule, source));
        weft_schedule_fence_if_full(schedule, step + 1);
    }
}

/* Leaves rank 0 sending the local group's result to that remote rank. */
static void reduce_and_hand_over(struct weft_schedule *schedule, struct weft_reduction local,
                                 int destination)
{
    weft_schedule_keep_local(schedule);
    if (schedule->rank == 0)
        local.output = weft_reduction_scratch(schedule, local.datatype, local.count, 1).first;
    weft_emit_reduce(schedule, &local, 0);
    weft_schedule_fence(schedule);
    if (schedule->rank == 0)
        weft_schedule_send(schedule, weft_reduction_buffer(&local, local.output),
                           weft_schedule_remote(schedule, destination));
}

void weft_emit_inter_reduce(struct weft_schedule *schedule, const struct weft_reduction *reduction,
                            int root)
{
    if (root == MPI_ROOT)
        weft_schedule_receive(schedule, weft_reduction_buffer(reduction, reduction->output),
                              weft_schedule_remote(schedule, 0));
    else if (root != MPI_PROC_NULL)
        reduce_and_hand_over(schedule, *reduction, root);
}

void weft_emit_inter_allreduce(struct weft_schedule *schedule,
                               const struct weft_reduction *reduction)
{
    reduce_and_hand_over(schedule, *reduction, 0);
    take_and_spread(schedule, weft_reduction_buffer(reduction, reduction->output), 0);
}

void weft_emit_inter_reduce_scatter(struct weft_schedule *schedule,
                                    const struct weft_reduction *reduction, const MPI_Count *counts)
{
    reduce_and_hand_over(schedule, *reduction, 0);
    struct weft_blocks shares = weft_reduction_shares(schedule, reduction, counts);
    if (schedule->rank == 0) {
        shares.base = weft_reduction_scratch(schedule, shares.datatype, reduction->count, 1).first;
        weft_schedule_receive(schedule, weft_reduction_buffer(reduction, shares.base),
                              weft_schedule_remote(schedule, 0));
        weft_schedule_fence(schedule);
    }
    struct weft_buffer own = weft_datatype_buffer(shares.datatype, reduction->output,
                                                  weft_block_count(&shares, schedule->rank));
    weft_emit_scatter(schedule, &shares, &own, 0);
}
