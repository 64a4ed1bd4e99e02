/* How a binding turns its arguments into those of the one implementation, and back. */
#pragma once

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>

static_assert(_Generic((MPI_Aint)0, MPI_Count: true, default: false),
              "arrays of MPI_Aint are passed as arrays of MPI_Count");

struct weft_datatype;

/* Room for one converted array until the end of the block. A short one needs no allocation. */
struct weft_scratch {
    void *allocated;
    union {
        MPI_Count counts[64];
        struct weft_datatype *datatypes[64];
    } small;
};

static inline void weft_scratch_free(struct weft_scratch *scratch)
{
    if (scratch->allocated)
        free(scratch->allocated);
}

#define WEFT_SCRATCH(name)                                                                         \
    struct weft_scratch name __attribute__((cleanup(weft_scratch_free)));                          \
    (name).allocated = nullptr

const MPI_Count *weft_widen(const int *values, MPI_Count length, struct weft_scratch *scratch);

int weft_check_datatypes(const char *name, bool committed, const MPI_Datatype *handles,
                         MPI_Count length, struct weft_scratch *scratch,
                         struct weft_datatype *const **objects);

static inline int weft_narrow(MPI_Count value)
{
    return value >= INT_MIN && value <= INT_MAX ? (int)value : MPI_UNDEFINED;
}
