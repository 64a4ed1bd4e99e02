/* Lets ThreadSanitizer catch a program that uses the buffer of a pending request. */
#pragma once

#include "layout/access.h"

#include <mpi.h>

/* Takes a request that has just started, and returns the one to give to the program. In any
 * library but the one that checks users' programs, they are the same. */
#ifdef WEFT_WATCH_BUFFERS
MPI_Request weft_watch(MPI_Request request, const struct weft_buffer *buffer,
                       enum weft_access access, int peer);
#else
static inline MPI_Request weft_watch(MPI_Request request, const struct weft_buffer *,
                                     enum weft_access, int)
{
    return request;
}
#endif
