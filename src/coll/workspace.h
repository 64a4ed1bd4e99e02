/* Temporary memory that is given back all at once. Small needs are met from the object itself.
 * Larger ones come from chunks that the thread keeps between uses, so that a repeated collective
 * neither calls malloc nor faults in fresh pages. */
#pragma once

#include "util/compiler.h"

struct weft_workspace_chunk;

struct weft_workspace {
    size_t used;
    struct weft_workspace_chunk *chunks; /* the newest first */
    alignas(max_align_t) char space[2048];
};

void *weft_workspace_take_chunk(struct weft_workspace *workspace, size_t bytes);
void weft_workspace_return_chunks(struct weft_workspace *workspace);

/* Frees the chunks that the calling thread keeps. Other threads free theirs as they exit. */
void weft_workspace_drop_spares(void);

WEFT_INLINE void weft_workspace_init(struct weft_workspace *workspace)
{
    workspace->used = 0;
    workspace->chunks = nullptr;
}

/* Aligned as malloc's memory is. */
WEFT_INLINE void *weft_workspace_take(struct weft_workspace *workspace, size_t bytes)
{
    if (bytes > sizeof workspace->space - workspace->used)
        return weft_workspace_take_chunk(workspace, bytes);
    void *memory = workspace->space + workspace->used;
    workspace->used += weft_round_up(bytes, alignof(max_align_t));
    return memory;
}

WEFT_INLINE void weft_workspace_release(struct weft_workspace *workspace)
{
    if (workspace->chunks)
        weft_workspace_return_chunks(workspace);
}
