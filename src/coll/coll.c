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

int weft_coll_bcast(void *buffer, MPI_Count count, struct weft_datatype *datatype, int root,
                    struct weft_comm *comm)
{
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, comm);
    weft_emit_bcast(&schedule, weft_datatype_buffer(datatype, buffer, count), root);
    return weft_schedule_end(&schedule);
}

int weft_coll_allgather(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                        void *recvbuf, MPI_Count recvcount, struct weft_datatype *recvtype,
                        struct weft_comm *comm)
{
    struct weft_buffer own;
    struct weft_blocks all = weft_blocks_regular(recvbuf, recvcount, recvtype);
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, comm);
    weft_emit_allgather(&schedule, weft_own_block(&own, sendbuf, sendcount, sendtype), &all);
    return weft_schedule_end(&schedule);
}

int weft_coll_allreduce(const void *sendbuf, void *recvbuf, MPI_Count count,
                        struct weft_datatype *datatype, struct weft_op *op, struct weft_comm *comm)
{
    struct weft_reduction reduction = weft_reduction_of(sendbuf, recvbuf, count, datatype, op);
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, comm);
    weft_emit_allreduce(&schedule, &reduction);
    return weft_schedule_end(&schedule);
}
