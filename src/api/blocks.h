/* The checks of a collective's buffer that its binding cannot make. */
#pragma once

#include "api/check.h"
#include "coll/blocks.h"

#include <stdckdint.h>

/* The binding has checked one block. */
static inline int weft_check_regular(const char *name, MPI_Count count,
                                     const struct weft_datatype *datatype, int ranks)
{
    MPI_Count total, bytes;
    if (ckd_mul(&total, count, ranks) || ckd_mul(&bytes, total, datatype->size) ||
        ckd_mul(&bytes, total, datatype->extent))
        return weft_error(MPI_ERR_COUNT,
                          "the size of %s overflows with %d blocks of %" PRId64 " items", name,
                          ranks, count);
    return MPI_SUCCESS;
}

int weft_check_irregular(const char *name, const struct weft_blocks *blocks, int ranks);

WEFT_INLINE int weft_check_all_blocks(const char *name, const struct weft_blocks *blocks, int ranks)
{
    return blocks->counts ? weft_check_irregular(name, blocks, ranks)
                          : weft_check_regular(name, blocks->count, blocks->datatype, ranks);
}
