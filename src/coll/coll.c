#include "coll/coll.h"

#include "coll/algorithms.h"

void weft_coll_stop(void)
{
    weft_workspace_drop_spares();
}

int weft_coll_barrier(struct weft_comm *comm)
{
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, comm);
    weft_emit_barrier(&schedule);
    return weft_schedule_end(&schedule);
}

int weft_coll_bcast(void *buffer, size_t bytes, int root, struct weft_comm *comm)
{
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, comm);
    weft_emit_bcast(&schedule, weft_bytes_at(buffer, 0, bytes), root);
    return weft_schedule_end(&schedule);
}

static struct weft_blocks blocks_of(const void *base, size_t bytes)
{
    return weft_blocks_regular(base, (MPI_Count)bytes, weft_datatype_byte());
}

int weft_coll_allgather(const void *own, void *all, size_t bytes, struct weft_comm *comm)
{
    struct weft_buffer block = weft_bytes_at(own, 0, bytes);
    struct weft_blocks blocks = blocks_of(all, bytes);
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, comm);
    weft_emit_allgather(&schedule, &block, &blocks);
    return weft_schedule_end(&schedule);
}

int weft_coll_alltoall(const void *outgoing, void *incoming, size_t bytes, struct weft_comm *comm)
{
    struct weft_blocks out = blocks_of(outgoing, bytes), in = blocks_of(incoming, bytes);
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, comm);
    weft_emit_alltoall(&schedule, &out, &in);
    return weft_schedule_end(&schedule);
}
