#include "coll/algorithms.h"

/* All at once: in a graph, a rank that waited for some of its messages could hold up a cycle. */
void weft_emit_neighbor_alltoall(struct weft_schedule *schedule,
                                 const struct weft_topology *topology,
                                 const struct weft_blocks *outgoing,
                                 const struct weft_blocks *incoming)
{
    const struct weft_neighbors *sources = &topology->sources;
    const struct weft_neighbors *destinations = &topology->destinations;
    weft_schedule_widen(schedule,
                        (unsigned)weft_max((size_t)sources->count, (size_t)destinations->count));
    for (int i = 0; i < destinations->count; i++)
        if (destinations->ranks[i] != MPI_PROC_NULL)
            weft_schedule_send(schedule, weft_block(outgoing, i), destinations->ranks[i]);
    for (int step = 0; step < sources->count; step++) {
        /* Where one rank is on both sides, what it sent downwards comes first, and from above. */
        int i = topology->kind == MPI_CART ? step ^ 1 : step;
        if (sources->ranks[i] != MPI_PROC_NULL)
            weft_schedule_receive_up_to(schedule, weft_block(incoming, i), sources->ranks[i]);
    }
}
