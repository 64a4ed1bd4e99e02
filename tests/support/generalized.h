/* A generalized request for tests that need only something to wait for. */
#pragma once

#include <mpi.h>
#include <stddef.h>

static inline int query_nothing(void *, MPI_Status *)
{
    return MPI_SUCCESS;
}

static inline int free_nothing(void *)
{
    return MPI_SUCCESS;
}

static inline int cancel_nothing(void *, int)
{
    return MPI_SUCCESS;
}

static inline void start_empty_request(MPI_Request *request)
{
    MPI_Grequest_start(query_nothing, free_nothing, cancel_nothing, nullptr, request);
}
