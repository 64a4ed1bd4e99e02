/* A buffer that holds one block of items for each rank. */
#pragma once

#include "datatype/datatype.h"

#include <mpi.h>

struct weft_blocks {
    const void *base;
    struct weft_datatype *datatype;

    /* Regular blocks: block i is the `count` items from i * count, cut short at `total` items. */
    MPI_Count count;
    MPI_Count total;
    bool are_one; /* if so, every block is the first */

    /* Irregular blocks, if `counts` is not null. Displacements are in items of `datatype`, even if
     * each block has its own in `datatypes`. */
    const MPI_Count *counts;
    const MPI_Aint *displacements;
    struct weft_datatype *const *datatypes;
};

static inline struct weft_buffer weft_bytes_at(const void *base, size_t offset, size_t bytes)
{
    return (struct weft_buffer){.base = weft_displace(base, (MPI_Aint)offset), .bytes = bytes};
}

static inline MPI_Count weft_count_min(MPI_Count a, MPI_Count b)
{
    return a < b ? a : b;
}

/* `total` items shared out among `parts` blocks. The last ones may be short, or empty. */
static inline struct weft_blocks weft_blocks_split(const void *base, MPI_Count total,
                                                   struct weft_datatype *datatype, int parts)
{
    MPI_Count count = total / parts + (total % parts != 0);
    return (struct weft_blocks){.base = base, .datatype = datatype, .count = count, .total = total};
}

static inline struct weft_blocks weft_blocks_regular(const void *base, MPI_Count count,
                                                     struct weft_datatype *datatype)
{
    return (struct weft_blocks){
        .base = base, .datatype = datatype, .count = count, .total = INT64_MAX};
}

static inline struct weft_blocks weft_blocks_repeated(const void *base, MPI_Count count,
                                                      struct weft_datatype *datatype)
{
    struct weft_blocks blocks = weft_blocks_regular(base, count, datatype);
    blocks.are_one = true;
    return blocks;
}

static inline struct weft_blocks weft_blocks_irregular(const void *base, const MPI_Count *counts,
                                                       const MPI_Aint *displacements,
                                                       struct weft_datatype *datatype)
{
    return (struct weft_blocks){
        .base = base, .datatype = datatype, .counts = counts, .displacements = displacements};
}

/* Displacements are in bytes. */
static inline struct weft_blocks weft_blocks_mixed(const void *base, const MPI_Count *counts,
                                                   const MPI_Aint *displacements,
                                                   struct weft_datatype *const *datatypes)
{
    struct weft_blocks blocks =
        weft_blocks_irregular(base, counts, displacements, weft_datatype_byte());
    blocks.datatypes = datatypes;
    return blocks;
}

static inline struct weft_datatype *weft_block_datatype(const struct weft_blocks *blocks, int index)
{
    return blocks->datatypes ? blocks->datatypes[index] : blocks->datatype;
}

/* The index of the block's first item. */
static inline MPI_Count weft_block_start(const struct weft_blocks *blocks, int index)
{
    if (blocks->counts)
        return blocks->displacements[index];
    return blocks->are_one ? 0 : weft_count_min(index * blocks->count, blocks->total);
}

static inline MPI_Count weft_block_count(const struct weft_blocks *blocks, int index)
{
    if (blocks->counts)
        return blocks->counts[index];
    return weft_count_min(blocks->count, blocks->total - weft_block_start(blocks, index));
}

static inline void *weft_block_address(const struct weft_blocks *blocks, int index)
{
    return weft_datatype_item(blocks->datatype, blocks->base, weft_block_start(blocks, index));
}

static inline struct weft_buffer weft_block(const struct weft_blocks *blocks, int index)
{
    return weft_datatype_buffer(weft_block_datatype(blocks, index),
                                weft_block_address(blocks, index), weft_block_count(blocks, index));
}

/* Blocks [first, end), which must follow each other with no gap, as one buffer. */
static inline struct weft_buffer weft_block_run(const struct weft_blocks *blocks, int first,
                                                int end)
{
    MPI_Count count = weft_block_start(blocks, end - 1) + weft_block_count(blocks, end - 1) -
                      weft_block_start(blocks, first);
    return weft_datatype_buffer(blocks->datatype, weft_block_address(blocks, first), count);
}

/* A rank's single block, built in `storage`; or null if it is in place, or has no type. */
static inline const struct weft_buffer *weft_own_block(struct weft_buffer *storage,
                                                       const void *base, MPI_Count count,
                                                       const struct weft_datatype *datatype)
{
    if (base == MPI_IN_PLACE || !datatype)
        return nullptr;
    *storage = weft_datatype_buffer(datatype, base, count);
    return storage;
}
