/* Most tests here send to the next rank and receive from the previous one, so that one program
 * covers messages within a process and between processes. */
#pragma once

#include "support/check.h"

#include <string.h>

/* In ints: a message that travels whole, and one that waits for its receive. */
enum { SMALL = 5, LARGE = 100000 };

static int next, previous;

static inline void start_ring(void)
{
    start(ANY_SIZE);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
}

static inline void let_errors_return(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

static inline int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static inline bool was_cancelled(const MPI_Status *status)
{
    int flag;
    MPI_Test_cancelled(status, &flag);
    return flag;
}

static inline bool describes(const MPI_Status *status, int source, int tag, int count)
{
    return status->MPI_SOURCE == source && status->MPI_TAG == tag && int_count(status) == count &&
           !was_cancelled(status);
}

static inline bool is_empty(const MPI_Status *status)
{
    return describes(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0) && status->MPI_ERROR == MPI_SUCCESS;
}

/* So that a field which a call fails to write is noticed. */
static inline MPI_Status *soiled(MPI_Status *status)
{
    return memset(status, 0x55, sizeof *status);
}

static inline bool is_complete(MPI_Request request)
{
    int flag;
    MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    return flag;
}

static inline bool nothing_waits(MPI_Comm comm)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, MPI_STATUS_IGNORE);
    return !found;
}

/* Bytes with a period of 251, so that a piece which lands a power of two away is noticed. */
static inline unsigned char pattern_at(size_t index, int seed)
{
    return (unsigned char)((index + (size_t)seed) % 251);
}

static inline void *fill_pattern(void *buffer, size_t bytes, int seed)
{
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)buffer)[i] = pattern_at(i, seed);
    return buffer;
}

static inline bool has_pattern(const void *buffer, size_t bytes, int seed)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)buffer)[i] != pattern_at(i, seed))
            return false;
    return true;
}

/* No pattern has this byte. */
enum { UNTOUCHED = 0xff };

static inline bool is_untouched(const void *buffer, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)buffer)[i] != UNTOUCHED)
            return false;
    return true;
}

/* Steps through each length that fits a few cache lines, then those around each power of two. */
static inline int next_length(int length)
{
    bool just_past_a_power = ((length - 1) & (length - 2)) == 0;
    return length > 128 && just_past_a_power ? 2 * (length - 1) - 1 : length + 1;
}
