/* Temporary memory that is given back all at once. Small needs are met from the object itself.
 * Larger ones come from chunks that the thread keeps between uses, so that a repeated collective
 * neither calls malloc nor faults in fresh pages. */
#pragma once

#include "util/compiler.h"

struct weft_scratch_chunk;

struct weft_scratch {
    size_t used;
    struct weft_scratch_chunk *chunks; /* the newest first */
    _Alignas(max_align_t) char space[2048];
};

void *weft_scratch_take_chunk(struct weft_scratch *scratch, size_t bytes);
void weft_scratch_return_chunks(struct weft_scratch *scratch);

/* Frees the chunks that the calling thread keeps. Other threads free theirs as they exit. */
void weft_scratch_drop_spares(void);

WEFT_INLINE void weft_scratch_init(struct weft_scratch *scratch)
{
    scratch->used = 0;
    scratch->chunks = NULL;
}

/* Aligned as malloc's memory is. */
WEFT_INLINE void *weft_scratch_take(struct weft_scratch *scratch, size_t bytes)
{
    if (bytes > sizeof scratch->space - scratch->used)
        return weft_scratch_take_chunk(scratch, bytes);
    void *memory = scratch->space + scratch->used;
    scratch->used += weft_round_up(bytes, _Alignof(max_align_t));
    return memory;
}

WEFT_INLINE void weft_scratch_release(struct weft_scratch *scratch)
{
    if (scratch->chunks)
        weft_scratch_return_chunks(scratch);
}
