#include "api/blocks.h"

#include <stdckdint.h>

int weft_check_irregular(const char *name, const struct weft_blocks *blocks, int ranks)
{
    MPI_Count total = 0, bytes, offset;
    for (int i = 0; i < ranks; i++) {
        const struct weft_datatype *datatype = weft_block_datatype(blocks, i);
        if (ckd_mul(&bytes, blocks->counts[i], datatype->size) || ckd_add(&total, total, bytes))
            return weft_error(MPI_ERR_COUNT,
                              "the size of %s overflows with %" PRId64 " items for rank %d", name,
                              blocks->counts[i], i);
        if (ckd_mul(&offset, blocks->displacements[i], blocks->datatype->extent))
            return weft_error(MPI_ERR_ARG, "displacement %" PRIdPTR " of %s for rank %d overflows",
                              blocks->displacements[i], name, i);
        if (bytes > 0 && !blocks->base && blocks->displacements[i] == 0 && datatype->true_lb == 0)
            return weft_error(MPI_ERR_BUFFER, "%s is NULL, with a count of %" PRId64 " for rank %d",
                              name, blocks->counts[i], i);
    }
    return MPI_SUCCESS;
}
