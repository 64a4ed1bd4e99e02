/* With TEST_STORED set, each blocking collective below stands for its nonblocking and its
 * persistent form in turn. All ranks of a communicator must have made equally many calls. */
#pragma once

#include "support/check.h"

static thread_local MPI_Request form_request;
static thread_local unsigned form_calls;

static inline int finish_nonblocking(int code)
{
    return code ? code : MPI_Wait(&form_request, MPI_STATUS_IGNORE);
}

static inline int finish_persistent(int code)
{
    if (code)
        return code;
    code = finish_nonblocking(MPI_Start(&form_request));
    CHECK(MPI_Request_free(&form_request) == MPI_SUCCESS);
    return code;
}

#define IN_SOME_FORM(blocking, nonblocking, ...)                                                   \
    (!getenv("TEST_STORED") ? (blocking)(__VA_ARGS__)                                              \
     : form_calls++ % 2                                                                            \
         ? finish_nonblocking(nonblocking(__VA_ARGS__, &form_request))                             \
         : finish_persistent(blocking##_init(__VA_ARGS__, MPI_INFO_NULL, &form_request)))

#define MPI_Barrier(...) IN_SOME_FORM(MPI_Barrier, MPI_Ibarrier, __VA_ARGS__)
#define MPI_Bcast(...) IN_SOME_FORM(MPI_Bcast, MPI_Ibcast, __VA_ARGS__)
#define MPI_Gather(...) IN_SOME_FORM(MPI_Gather, MPI_Igather, __VA_ARGS__)
#define MPI_Gatherv(...) IN_SOME_FORM(MPI_Gatherv, MPI_Igatherv, __VA_ARGS__)
#define MPI_Scatter(...) IN_SOME_FORM(MPI_Scatter, MPI_Iscatter, __VA_ARGS__)
#define MPI_Scatterv(...) IN_SOME_FORM(MPI_Scatterv, MPI_Iscatterv, __VA_ARGS__)
#define MPI_Allgather(...) IN_SOME_FORM(MPI_Allgather, MPI_Iallgather, __VA_ARGS__)
#define MPI_Allgatherv(...) IN_SOME_FORM(MPI_Allgatherv, MPI_Iallgatherv, __VA_ARGS__)
#define MPI_Alltoall(...) IN_SOME_FORM(MPI_Alltoall, MPI_Ialltoall, __VA_ARGS__)
#define MPI_Alltoallv(...) IN_SOME_FORM(MPI_Alltoallv, MPI_Ialltoallv, __VA_ARGS__)
#define MPI_Alltoallw(...) IN_SOME_FORM(MPI_Alltoallw, MPI_Ialltoallw, __VA_ARGS__)
#define MPI_Reduce(...) IN_SOME_FORM(MPI_Reduce, MPI_Ireduce, __VA_ARGS__)
#define MPI_Allreduce(...) IN_SOME_FORM(MPI_Allreduce, MPI_Iallreduce, __VA_ARGS__)
#define MPI_Reduce_scatter(...) IN_SOME_FORM(MPI_Reduce_scatter, MPI_Ireduce_scatter, __VA_ARGS__)
#define MPI_Reduce_scatter_block(...)                                                              \
    IN_SOME_FORM(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, __VA_ARGS__)
#define MPI_Scan(...) IN_SOME_FORM(MPI_Scan, MPI_Iscan, __VA_ARGS__)
#define MPI_Exscan(...) IN_SOME_FORM(MPI_Exscan, MPI_Iexscan, __VA_ARGS__)
#define MPI_Neighbor_allgather(...)                                                                \
    IN_SOME_FORM(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, __VA_ARGS__)
#define MPI_Neighbor_allgatherv(...)                                                               \
    IN_SOME_FORM(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, __VA_ARGS__)
#define MPI_Neighbor_alltoall(...)                                                                 \
    IN_SOME_FORM(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, __VA_ARGS__)
#define MPI_Neighbor_alltoallv(...)                                                                \
    IN_SOME_FORM(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, __VA_ARGS__)
#define MPI_Neighbor_alltoallw(...)                                                                \
    IN_SOME_FORM(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, __VA_ARGS__)
