/* The collectives that move data without combining it. */
#include "api/api.h"
#include "api/check.h"
#include "coll/algorithms.h"
#include "coll/coll.h"

/* The binding has checked one block. */
static int check_regular(const char *name, MPI_Count count, const struct weft_datatype *datatype,
                         int ranks)
{
    MPI_Count total, bytes;
    if (__builtin_mul_overflow(count, ranks, &total) ||
        __builtin_mul_overflow(total, datatype->size, &bytes) ||
        __builtin_mul_overflow(total, datatype->extent, &bytes))
        return weft_error(MPI_ERR_COUNT,
                          "the size of %s overflows with %d blocks of %" PRId64 " items", name,
                          ranks, count);
    return MPI_SUCCESS;
}

static int check_irregular(const char *name, const struct weft_blocks *blocks, int ranks)
{
    MPI_Count total = 0, bytes, offset;
    for (int i = 0; i < ranks; i++) {
        const struct weft_datatype *datatype = weft_block_datatype(blocks, i);
        if (__builtin_mul_overflow(blocks->counts[i], datatype->size, &bytes) ||
            __builtin_add_overflow(total, bytes, &total))
            return weft_error(MPI_ERR_COUNT,
                              "the size of %s overflows with %" PRId64 " items for rank %d", name,
                              blocks->counts[i], i);
        if (__builtin_mul_overflow(blocks->displacements[i], blocks->datatype->extent, &offset))
            return weft_error(MPI_ERR_ARG, "displacement %" PRIdPTR " of %s for rank %d overflows",
                              blocks->displacements[i], name, i);
        if (bytes > 0 && !blocks->base && blocks->displacements[i] == 0 && datatype->true_lb == 0)
            return weft_error(MPI_ERR_BUFFER, "%s is NULL, with a count of %" PRId64 " for rank %d",
                              name, blocks->counts[i], i);
    }
    return MPI_SUCCESS;
}

static int check_blocks(const char *name, const struct weft_blocks *blocks,
                        const struct weft_comm *comm)
{
    return blocks->counts ? check_irregular(name, blocks, comm->size)
                          : check_regular(name, blocks->count, blocks->datatype, comm->size);
}

static struct weft_blocks irregular(const void *base, const MPI_Count *counts,
                                    const MPI_Aint *displacements, struct weft_datatype *datatype)
{
    return (struct weft_blocks){
        .base = base, .datatype = datatype, .counts = counts, .displacements = displacements};
}

int weft_api_barrier(struct weft_comm *comm)
{
    return weft_coll_barrier(comm);
}

int weft_api_bcast(void *buffer, MPI_Count count, struct weft_datatype *datatype, int root,
                   struct weft_comm *comm)
{
    return weft_coll_bcast(buffer, count, datatype, root, comm);
}

static int gather(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                  struct weft_blocks all, int root, struct weft_comm *comm)
{
    int code = comm->rank == root ? check_blocks("recvbuf", &all, comm) : MPI_SUCCESS;
    if (code)
        return code;
    struct weft_buffer own;
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, comm);
    weft_emit_gather(&schedule, weft_own_block(&own, sendbuf, sendcount, sendtype), &all, root);
    return weft_schedule_end(&schedule);
}

int weft_api_gather(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                    void *recvbuf, MPI_Count recvcount, struct weft_datatype *recvtype, int root,
                    struct weft_comm *comm)
{
    return gather(sendbuf, sendcount, sendtype, weft_blocks_regular(recvbuf, recvcount, recvtype),
                  root, comm);
}

int weft_api_gatherv(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                     void *recvbuf, const MPI_Count *recvcounts, const MPI_Aint *displs,
                     struct weft_datatype *recvtype, int root, struct weft_comm *comm)
{
    return gather(sendbuf, sendcount, sendtype, irregular(recvbuf, recvcounts, displs, recvtype),
                  root, comm);
}

static int scatter(struct weft_blocks all, void *recvbuf, MPI_Count recvcount,
                   struct weft_datatype *recvtype, int root, struct weft_comm *comm)
{
    int code = comm->rank == root ? check_blocks("sendbuf", &all, comm) : MPI_SUCCESS;
    if (code)
        return code;
    struct weft_buffer own;
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, comm);
    weft_emit_scatter(&schedule, &all, weft_own_block(&own, recvbuf, recvcount, recvtype), root);
    return weft_schedule_end(&schedule);
}

int weft_api_scatter(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                     void *recvbuf, MPI_Count recvcount, struct weft_datatype *recvtype, int root,
                     struct weft_comm *comm)
{
    return scatter(weft_blocks_regular(sendbuf, sendcount, sendtype), recvbuf, recvcount, recvtype,
                   root, comm);
}

int weft_api_scatterv(const void *sendbuf, const MPI_Count *sendcounts, const MPI_Aint *displs,
                      struct weft_datatype *sendtype, void *recvbuf, MPI_Count recvcount,
                      struct weft_datatype *recvtype, int root, struct weft_comm *comm)
{
    return scatter(irregular(sendbuf, sendcounts, displs, sendtype), recvbuf, recvcount, recvtype,
                   root, comm);
}

static int allgather(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                     struct weft_blocks all, struct weft_comm *comm)
{
    int code = check_blocks("recvbuf", &all, comm);
    if (code)
        return code;
    struct weft_buffer own;
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, comm);
    weft_emit_allgather(&schedule, weft_own_block(&own, sendbuf, sendcount, sendtype), &all);
    return weft_schedule_end(&schedule);
}

int weft_api_allgather(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                       void *recvbuf, MPI_Count recvcount, struct weft_datatype *recvtype,
                       struct weft_comm *comm)
{
    return allgather(sendbuf, sendcount, sendtype,
                     weft_blocks_regular(recvbuf, recvcount, recvtype), comm);
}

int weft_api_allgatherv(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                        void *recvbuf, const MPI_Count *recvcounts, const MPI_Aint *displs,
                        struct weft_datatype *recvtype, struct weft_comm *comm)
{
    return allgather(sendbuf, sendcount, sendtype, irregular(recvbuf, recvcounts, displs, recvtype),
                     comm);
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
                    struct weft_comm *comm)
{
    bool in_place = outgoing.base == MPI_IN_PLACE;
    int code = check_blocks("recvbuf", &incoming, comm);
    if (!code && !in_place)
        code = check_blocks("sendbuf", &outgoing, comm);
    if (!code && !in_place)
        code = check_apart(&outgoing, &incoming, comm->rank);
    if (code)
        return code;
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, comm);
    weft_emit_alltoall(&schedule, in_place ? NULL : &outgoing, &incoming);
    return weft_schedule_end(&schedule);
}

int weft_api_alltoall(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                      void *recvbuf, MPI_Count recvcount, struct weft_datatype *recvtype,
                      struct weft_comm *comm)
{
    return alltoall(weft_blocks_regular(sendbuf, sendcount, sendtype),
                    weft_blocks_regular(recvbuf, recvcount, recvtype), comm);
}

int weft_api_alltoallv(const void *sendbuf, const MPI_Count *sendcounts, const MPI_Aint *sdispls,
                       struct weft_datatype *sendtype, void *recvbuf, const MPI_Count *recvcounts,
                       const MPI_Aint *rdispls, struct weft_datatype *recvtype,
                       struct weft_comm *comm)
{
    return alltoall(irregular(sendbuf, sendcounts, sdispls, sendtype),
                    irregular(recvbuf, recvcounts, rdispls, recvtype), comm);
}

int weft_api_alltoallw(const void *sendbuf, const MPI_Count *sendcounts, const MPI_Aint *sdispls,
                       struct weft_datatype *const *sendtypes, void *recvbuf,
                       const MPI_Count *recvcounts, const MPI_Aint *rdispls,
                       struct weft_datatype *const *recvtypes, struct weft_comm *comm)
{
    struct weft_datatype *byte = weft_datatype_byte();
    struct weft_blocks outgoing = irregular(sendbuf, sendcounts, sdispls, byte);
    struct weft_blocks incoming = irregular(recvbuf, recvcounts, rdispls, byte);
    outgoing.datatypes = sendtypes;
    incoming.datatypes = recvtypes;
    return alltoall(outgoing, incoming, comm);
}
