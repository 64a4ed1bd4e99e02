/* What Weft keeps in an MPI_Status. Only the calls that complete many requests report through
 * MPI_ERROR, so filling a status leaves that field alone. */
#pragma once

#include "progress/request.h"

#include <mpi.h>
#include <string.h>

/* Indices into MPI_internal. The size takes two ints, and need not be aligned. */
enum { WEFT_STATUS_BYTES = 0, WEFT_STATUS_CANCELLED = 2 };

static inline MPI_Count weft_status_bytes(const MPI_Status *status)
{
    MPI_Count bytes;
    memcpy(&bytes, &status->MPI_internal[WEFT_STATUS_BYTES], sizeof bytes);
    return bytes;
}

static inline void weft_status_set_bytes(MPI_Status *status, MPI_Count bytes)
{
    memcpy(&status->MPI_internal[WEFT_STATUS_BYTES], &bytes, sizeof bytes);
}

/* The rest accept MPI_STATUS_IGNORE. */

static inline void weft_status_fill(MPI_Status *status, const struct weft_outcome *outcome)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = outcome->source;
    status->MPI_TAG = outcome->tag;
    weft_status_set_bytes(status, (MPI_Count)outcome->bytes);
    status->MPI_internal[WEFT_STATUS_CANCELLED] = outcome->cancelled;
}

/* No message came. `source` is MPI_ANY_SOURCE or MPI_PROC_NULL. */
static inline void weft_status_fill_blank(MPI_Status *status, int source)
{
    weft_status_fill(status, &(struct weft_outcome){.source = source, .tag = MPI_ANY_TAG});
}

/* The standard's empty status, which a null or inactive request gives. */
static inline void weft_status_fill_empty(MPI_Status *status)
{
    weft_status_fill_blank(status, MPI_ANY_SOURCE);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
}
