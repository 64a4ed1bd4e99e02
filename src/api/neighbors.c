/* The neighbourhood collectives. */
#include "api/api.h"
#include "api/blocks.h"
#include "coll/algorithms.h"

/* A buffer for no neighbour may be anything. */
static int check_side(const char *name, const struct weft_blocks *blocks, int neighbors)
{
    if (neighbors == 0)
        return MPI_SUCCESS;
    int code = blocks->counts
                   ? MPI_SUCCESS
                   : weft_check_buffer(name, blocks->base, blocks->count, blocks->datatype);
    return code ? code : weft_check_all_blocks(name, blocks, blocks->are_one ? 1 : neighbors);
}

static int exchange(struct weft_blocks outgoing, struct weft_blocks incoming,
                    struct weft_comm *comm, struct weft_form form)
{
    if (!comm->topology)
        return weft_error(MPI_ERR_TOPOLOGY, "comm has no topology");
    int code = check_side("sendbuf", &outgoing, weft_comm_outdegree(comm));
    if (!code)
        code = check_side("recvbuf", &incoming, weft_comm_indegree(comm));
    if (code)
        return code;
    struct weft_schedule storage, *schedule = weft_form_begin(form, comm, &storage);
    weft_emit_neighbor_alltoall(schedule, comm->topology, &outgoing, &incoming);
    return weft_form_end(form, schedule);
}

int weft_api_neighbor_allgather(const void *sendbuf, MPI_Count sendcount,
                                struct weft_datatype *sendtype, void *recvbuf, MPI_Count recvcount,
                                struct weft_datatype *recvtype, struct weft_comm *comm,
                                struct weft_form form)
{
    return exchange(weft_blocks_repeated(sendbuf, sendcount, sendtype),
                    weft_blocks_regular(recvbuf, recvcount, recvtype), comm, form);
}

int weft_api_neighbor_allgatherv(const void *sendbuf, MPI_Count sendcount,
                                 struct weft_datatype *sendtype, void *recvbuf,
                                 const MPI_Count *recvcounts, const MPI_Aint *displs,
                                 struct weft_datatype *recvtype, struct weft_comm *comm,
                                 struct weft_form form)
{
    return exchange(weft_blocks_repeated(sendbuf, sendcount, sendtype),
                    weft_blocks_irregular(recvbuf, recvcounts, displs, recvtype), comm, form);
}

int weft_api_neighbor_alltoall(const void *sendbuf, MPI_Count sendcount,
                               struct weft_datatype *sendtype, void *recvbuf, MPI_Count recvcount,
                               struct weft_datatype *recvtype, struct weft_comm *comm,
                               struct weft_form form)
{
    return exchange(weft_blocks_regular(sendbuf, sendcount, sendtype),
                    weft_blocks_regular(recvbuf, recvcount, recvtype), comm, form);
}

int weft_api_neighbor_alltoallv(const void *sendbuf, const MPI_Count *sendcounts,
                                const MPI_Aint *sdispls, struct weft_datatype *sendtype,
                                void *recvbuf, const MPI_Count *recvcounts, const MPI_Aint *rdispls,
                                struct weft_datatype *recvtype, struct weft_comm *comm,
                                struct weft_form form)
{
    return exchange(weft_blocks_irregular(sendbuf, sendcounts, sdispls, sendtype),
                    weft_blocks_irregular(recvbuf, recvcounts, rdispls, recvtype), comm, form);
}

int weft_api_neighbor_alltoallw(const void *sendbuf, const MPI_Count *sendcounts,
                                const MPI_Aint *sdispls, struct weft_datatype *const *sendtypes,
                                void *recvbuf, const MPI_Count *recvcounts, const MPI_Aint *rdispls,
                                struct weft_datatype *const *recvtypes, struct weft_comm *comm,
                                struct weft_form form)
{
    return exchange(weft_blocks_mixed(sendbuf, sendcounts, sdispls, sendtypes),
                    weft_blocks_mixed(recvbuf, recvcounts, rdispls, recvtypes), comm, form);
}
