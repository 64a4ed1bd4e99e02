/* A generalized request for tests that need only something to wait for. */
#pragma once

#include <mpi.h>
#include <stddef.h>

static inline int query_nothing(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static inline int free_nothing(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static inline int cancel_nothing(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static inline void start_empty_request(MPI_Request *request)
{
    MPI_Grequest_start(query_nothing, free_nothing, cancel_nothing, NULL, request);
}
