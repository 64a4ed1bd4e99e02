/* The collectives that move data without combining it. */
#include "api/api.h"
#include "api/blocks.h"
#include "coll/intercomm.h"

int weft_api_barrier(struct weft_comm *comm, struct weft_form form)
{
    struct weft_schedule storage, *schedule = weft_form_begin(form, comm, &storage);
    weft_emit_barrier(schedule);
    return weft_form_end(form, schedule);
}

int weft_api_bcast(void *buffer, MPI_Count count, struct weft_datatype *datatype, int root,
                   struct weft_comm *comm, struct weft_form form)
{
    struct weft_schedule storage, *schedule = weft_form_begin(form, comm, &storage);
    (comm->remote ? weft_emit_inter_bcast
                  : weft_emit_bcast)(schedule, weft_datatype_buffer(datatype, buffer, count), root);
    return weft_form_end(form, schedule);
}

static int gather(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                  struct weft_blocks all, int root, struct weft_comm *comm, struct weft_form form)
{
    int code = weft_comm_is_root(comm, root) ? weft_check_all_blocks("recvbuf", &all, comm->peers)
                                             : MPI_SUCCESS;
    if (code)
        return code;
    struct weft_buffer own;
    struct weft_schedule storage, *schedule = weft_form_begin(form, comm, &storage);
    (comm->remote ? weft_emit_inter_gather : weft_emit_gather)(
        schedule, weft_own_block(&own, sendbuf, sendcount, sendtype), &all, root);
    return weft_form_end(form, schedule);
}

int weft_api_gather(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                    void *recvbuf, MPI_Count recvcount, struct weft_datatype *recvtype, int root,
                    struct weft_comm *comm, struct weft_form form)
{
    return gather(sendbuf, sendcount, sendtype, weft_blocks_regular(recvbuf, recvcount, recvtype),
                  root, comm, form);
}

int weft_api_gatherv(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                     void *recvbuf, const MPI_Count *recvcounts, const MPI_Aint *displs,
                     struct weft_datatype *recvtype, int root, struct weft_comm *comm,
                     struct weft_form form)
{
    return gather(sendbuf, sendcount, sendtype,
                  weft_blocks_irregular(recvbuf, recvcounts, displs, recvtype), root, comm, form);
}

static int scatter(struct weft_blocks all, void *recvbuf, MPI_Count recvcount,
                   struct weft_datatype *recvtype, int root, struct weft_comm *comm,
                   struct weft_form form)
{
    int code = weft_comm_is_root(comm, root) ? weft_check_all_blocks("sendbuf", &all, comm->peers)
                                             : MPI_SUCCESS;
    if (code)
        return code;
    struct weft_buffer own;
    struct weft_schedule storage, *schedule = weft_form_begin(form, comm, &storage);
    (comm->remote ? weft_emit_inter_scatter : weft_emit_scatter)(
        schedule, &all, weft_own_block(&own, recvbuf, recvcount, recvtype), root);
    return weft_form_end(form, schedule);
}

int weft_api_scatter(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                     void *recvbuf, MPI_Count recvcount, struct weft_datatype *recvtype, int root,
                     struct weft_comm *comm, struct weft_form form)
{
    return scatter(weft_blocks_regular(sendbuf, sendcount, sendtype), recvbuf, recvcount, recvtype,
                   root, comm, form);
}

int weft_api_scatterv(const void *sendbuf, const MPI_Count *sendcounts, const MPI_Aint *displs,
                      struct weft_datatype *sendtype, void *recvbuf, MPI_Count recvcount,
                      struct weft_datatype *recvtype, int root, struct weft_comm *comm,
                      struct weft_form form)
{
    return scatter(weft_blocks_irregular(sendbuf, sendcounts, displs, sendtype), recvbuf, recvcount,
                   recvtype, root, comm, form);
}

static int allgather(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                     struct weft_blocks all, struct weft_comm *comm, struct weft_form form)
{
    int code = weft_check_all_blocks("recvbuf", &all, comm->peers);
    if (code)
        return code;
    struct weft_buffer own;
    struct weft_schedule storage, *schedule = weft_form_begin(form, comm, &storage);
    if (comm->remote) {
        struct weft_blocks outgoing = weft_blocks_repeated(sendbuf, sendcount, sendtype);
        weft_emit_inter_alltoall(schedule, &outgoing, &all);
    } else {
        weft_emit_allgather(schedule, weft_own_block(&own, sendbuf, sendcount, sendtype), &all);
    }
    return weft_form_end(form, schedule);
}

int weft_api_allgather(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                       void *recvbuf, MPI_Count recvcount, struct weft_datatype *recvtype,
                       struct weft_comm *comm, struct weft_form form)
{
    return allgather(sendbuf, sendcount, sendtype,
                     weft_blocks_regular(recvbuf, recvcount, recvtype), comm, form);
}

int weft_api_allgatherv(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                        void *recvbuf, const MPI_Count *recvcounts, const MPI_Aint *displs,
                        struct weft_datatype *recvtype, struct weft_comm *comm,
                        struct weft_form form)
{
    return allgather(sendbuf, sendcount, sendtype,
                     weft_blocks_irregular(recvbuf, recvcounts, displs, recvtype), comm, form);
}

/* Only a sure overlap is refused: one base address may serve blocks that interleave. */
static int check_apart(const struct weft_blocks *outgoing, const struct weft_blocks *incoming,
                       int rank)
{
    struct weft_buffer out = weft_block(outgoing, rank), in = weft_block(incoming, rank);
    if (out.base == in.base && out.layout == in.layout && out.bytes > 0 && in.bytes > 0)
        return weft_error(MPI_ERR_BUFFER, "sendbuf and recvbuf overlap at %p; use MPI_IN_PLACE",
                          in.base);
    return MPI_SUCCESS;
}

static int alltoall(struct weft_blocks outgoing, struct weft_blocks incoming,
                    struct weft_comm *comm, struct weft_form form)
{
    bool in_place = outgoing.base == MPI_IN_PLACE;
    int code = weft_check_all_blocks("recvbuf", &incoming, comm->peers);
    if (!code && !in_place)
        code = weft_check_all_blocks("sendbuf", &outgoing, comm->peers);
    if (!code && !in_place && !comm->remote)
        code = check_apart(&outgoing, &incoming, comm->rank);
    if (code)
        return code;
    struct weft_schedule storage, *schedule = weft_form_begin(form, comm, &storage);
    (comm->remote ? weft_emit_inter_alltoall
                  : weft_emit_alltoall)(schedule, in_place ? nullptr : &outgoing, &incoming);
    return weft_form_end(form, schedule);
}

int weft_api_alltoall(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                      void *recvbuf, MPI_Count recvcount, struct weft_datatype *recvtype,
                      struct weft_comm *comm, struct weft_form form)
{
    return alltoall(weft_blocks_regular(sendbuf, sendcount, sendtype),
                    weft_blocks_regular(recvbuf, recvcount, recvtype), comm, form);
}

int weft_api_alltoallv(const void *sendbuf, const MPI_Count *sendcounts, const MPI_Aint *sdispls,
                       struct weft_datatype *sendtype, void *recvbuf, const MPI_Count *recvcounts,
                       const MPI_Aint *rdispls, struct weft_datatype *recvtype,
                       struct weft_comm *comm, struct weft_form form)
{
    return alltoall(weft_blocks_irregular(sendbuf, sendcounts, sdispls, sendtype),
                    weft_blocks_irregular(recvbuf, recvcounts, rdispls, recvtype), comm, form);
}

int weft_api_alltoallw(const void *sendbuf, const MPI_Count *sendcounts, const MPI_Aint *sdispls,
                       struct weft_datatype *const *sendtypes, void *recvbuf,
                       const MPI_Count *recvcounts, const MPI_Aint *rdispls,
                       struct weft_datatype *const *recvtypes, struct weft_comm *comm,
                       struct weft_form form)
{
    return alltoall(weft_blocks_mixed(sendbuf, sendcounts, sdispls, sendtypes),
                    weft_blocks_mixed(recvbuf, recvcounts, rdispls, recvtypes), comm, form);
}
