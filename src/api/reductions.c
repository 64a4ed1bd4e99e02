/* The collectives that combine data. */
#include "api/api.h"
#include "api/check.h"
#include "coll/intercomm.h"

#include <stdckdint.h>

/* `results` is the number of items that this rank receives. */
WEFT_INLINE int check_reduction(const void *sendbuf, const void *recvbuf, MPI_Count results,
                                const struct weft_datatype *datatype, const struct weft_op *op)
{
    if (weft_unlikely(sendbuf == recvbuf) && results > 0 && datatype->size > 0)
        return weft_error(MPI_ERR_BUFFER, "sendbuf and recvbuf are both %p; use MPI_IN_PLACE",
                          recvbuf);
    return weft_op_check(op, datatype);
}

WEFT_INLINE int reduce_everywhere(const void *sendbuf, void *recvbuf, MPI_Count count,
                                  struct weft_datatype *datatype, struct weft_op *op,
                                  struct weft_comm *comm, struct weft_form form,
                                  void (*emit)(struct weft_schedule *,
                                               const struct weft_reduction *))
{
    int code = check_reduction(sendbuf, recvbuf, count, datatype, op);
    if (code)
        return code;
    struct weft_reduction reduction = weft_reduction_of(sendbuf, recvbuf, count, datatype, op);
    struct weft_schedule storage, *schedule = weft_form_begin(form, comm, &storage);
    emit(schedule, &reduction);
    return weft_form_end(form, schedule);
}

int weft_api_allreduce(const void *sendbuf, void *recvbuf, MPI_Count count,
                       struct weft_datatype *datatype, struct weft_op *op, struct weft_comm *comm,
                       struct weft_form form)
{
    return reduce_everywhere(sendbuf, recvbuf, count, datatype, op, comm, form,
                             comm->remote ? weft_emit_inter_allreduce : weft_emit_allreduce);
}

int weft_api_scan(const void *sendbuf, void *recvbuf, MPI_Count count,
                  struct weft_datatype *datatype, struct weft_op *op, struct weft_comm *comm,
                  struct weft_form form)
{
    return reduce_everywhere(sendbuf, recvbuf, count, datatype, op, comm, form, weft_emit_scan);
}

int weft_api_exscan(const void *sendbuf, void *recvbuf, MPI_Count count,
                    struct weft_datatype *datatype, struct weft_op *op, struct weft_comm *comm,
                    struct weft_form form)
{
    /* Rank 0 writes no result, so its input stands in for a recvbuf that may be anything. */
    if (comm->rank == 0 && sendbuf != MPI_IN_PLACE)
        return reduce_everywhere(MPI_IN_PLACE, (void *)sendbuf, count, datatype, op, comm, form,
                                 weft_emit_exscan);
    int code = weft_check_buffer("recvbuf", recvbuf, count, datatype);
    return code ? code
                : reduce_everywhere(sendbuf, recvbuf, count, datatype, op, comm, form,
                                    weft_emit_exscan);
}

int weft_api_reduce(const void *sendbuf, void *recvbuf, MPI_Count count,
                    struct weft_datatype *datatype, struct weft_op *op, int root,
                    struct weft_comm *comm, struct weft_form form)
{
    bool has_both = !comm->remote && comm->rank == root;
    int code = check_reduction(sendbuf, recvbuf, has_both ? count : 0, datatype, op);
    if (code)
        return code;
    struct weft_reduction reduction = weft_reduction_of(sendbuf, recvbuf, count, datatype, op);
    struct weft_schedule storage, *schedule = weft_form_begin(form, comm, &storage);
    (comm->remote ? weft_emit_inter_reduce : weft_emit_reduce)(schedule, &reduction, root);
    return weft_form_end(form, schedule);
}

/* Rank i receives counts[i] items, or `own_count` like every rank if `counts` is null. */
static int reduce_scatter(const void *sendbuf, void *recvbuf, const MPI_Count *counts,
                          MPI_Count own_count, struct weft_datatype *datatype, struct weft_op *op,
                          struct weft_comm *comm, struct weft_form form)
{
    struct weft_reduction reduction = weft_reduction_of(sendbuf, recvbuf, 0, datatype, op);
    for (int i = 0; i < comm->size; i++) {
        MPI_Count count = counts ? counts[i] : own_count;
        if (ckd_add(&reduction.count, reduction.count, count))
            return weft_error(MPI_ERR_COUNT,
                              "the total count overflows with %" PRId64 " items for rank %d", count,
                              i);
    }
    int code = weft_check_buffer(sendbuf == MPI_IN_PLACE ? "recvbuf" : "sendbuf", reduction.input,
                                 reduction.count, datatype);
    if (!code)
        code = weft_check_buffer("recvbuf", recvbuf, own_count, datatype);
    if (!code)
        code = check_reduction(sendbuf, recvbuf, own_count, datatype, op);
    if (code)
        return code;
    struct weft_schedule storage, *schedule = weft_form_begin(form, comm, &storage);
    (comm->remote ? weft_emit_inter_reduce_scatter : weft_emit_reduce_scatter)(schedule, &reduction,
                                                                               counts);
    return weft_form_end(form, schedule);
}

int weft_api_reduce_scatter(const void *sendbuf, void *recvbuf, const MPI_Count *recvcounts,
                            struct weft_datatype *datatype, struct weft_op *op,
                            struct weft_comm *comm, struct weft_form form)
{
    return reduce_scatter(sendbuf, recvbuf, recvcounts, recvcounts[comm->rank], datatype, op, comm,
                          form);
}

int weft_api_reduce_scatter_block(const void *sendbuf, void *recvbuf, MPI_Count recvcount,
                                  struct weft_datatype *datatype, struct weft_op *op,
                                  struct weft_comm *comm, struct weft_form form)
{
    return reduce_scatter(sendbuf, recvbuf, nullptr, recvcount, datatype, op, comm, form);
}
