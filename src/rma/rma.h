/* One access to a window, and carrying it out where the window's memory is mapped. */
#pragma once

#include "rma/update.h"

enum weft_rma_kind { WEFT_RMA_PUT, WEFT_RMA_GET, WEFT_RMA_UPDATE };

struct weft_rma {
    enum weft_rma_kind kind;
    bool fetches;
    struct weft_buffer target;
    struct weft_buffer outgoing, incoming; /* the origin's; of no bytes if there is none */
    struct weft_update update;
};

/* For a call, so that the paths which make none can keep the access in registers. */
#define WEFT_COPY_OF(buffer) (&(struct weft_buffer){(buffer).base, (buffer).bytes, (buffer).layout})

WEFT_INLINE void weft_rma_copy(const struct weft_buffer *to, const struct weft_buffer *from)
{
    if (weft_likely(!to->layout && !from->layout && from->bytes <= 16))
        weft_copy_bytes(to->base, from->base, from->bytes);
    else
        weft_buffer_copy(WEFT_COPY_OF(*to), WEFT_COPY_OF(*from));
}

WEFT_INLINE void weft_rma_perform(const struct weft_rma *access, struct weft_win_locks *locks)
{
    if (access->kind == WEFT_RMA_PUT) {
        weft_rma_copy(&access->target, &access->outgoing);
        return;
    }
    if (access->kind == WEFT_RMA_GET) {
        weft_rma_copy(&access->incoming, &access->target);
        return;
    }
    bool fetches = access->fetches;
    size_t item = (size_t)access->update.basic->size;
    bool is_one_item = access->target.bytes == item && access->outgoing.bytes == item &&
                       !access->target.layout && !access->outgoing.layout &&
                       !access->incoming.layout;
    if (is_one_item && access->update.op &&
        weft_update_try_add(access->update, access->target.base, access->outgoing.base,
                            fetches ? access->incoming.base : nullptr))
        return;
    weft_update_apply(access->update, locks, WEFT_COPY_OF(access->target),
                      WEFT_COPY_OF(access->outgoing),
                      fetches ? WEFT_COPY_OF(access->incoming) : nullptr);
}
