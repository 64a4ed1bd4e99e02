/* Puts, gets and updates: the checks that rest on the window, and the choice of a path. */
#pragma once

#include "core/error.h"
#include "rma/epoch.h"
#include "rma/origin.h"
#include "rma/regions.h"

#include <stdckdint.h>

/* The items of a window that a call names. */
struct weft_win_items {
    int rank;
    MPI_Aint displacement;
    MPI_Count count;
    const struct weft_datatype *datatype;
};

WEFT_COLD int weft_win_refuse_range(const struct weft_win *win, int rank, MPI_Aint displacement,
                                    MPI_Count count);

/* Whether they lie in the target's window, which is not dynamic, from `offset` on. */
WEFT_INLINE bool weft_win_holds(const struct weft_win_target *target, MPI_Aint offset,
                                const struct weft_win_items *items)
{
    const struct weft_datatype *type = items->datatype;
    MPI_Count last, low, high;
    return !ckd_mul(&last, items->count - 1, type->extent) &&
           !ckd_add(&offset, offset, type->true_lb) &&
           !ckd_add(&low, offset, last < 0 ? last : 0) &&
           !ckd_add(&high, offset, last < 0 ? 0 : last) && low >= 0 &&
           high <= target->bytes - type->true_extent;
}

/* Checks the epoch and the range. `*found` is the items' memory, from the window's base. */
WEFT_INLINE int weft_win_locate(const struct weft_win *win, const struct weft_win_items *items,
                                struct weft_buffer *found)
{
    const struct weft_win_target *target = &win->targets[items->rank];
    if (weft_unlikely(!weft_epoch_allows(win, target)))
        return weft_error(MPI_ERR_RMA_SYNC, "no epoch gives access to rank %d", items->rank);
    MPI_Aint offset;
    MPI_Count bytes;
    if (weft_unlikely(ckd_mul(&offset, items->displacement, target->unit) ||
                      ckd_mul(&bytes, items->count, items->datatype->size)))
        return weft_win_refuse_range(win, items->rank, items->displacement, items->count);
    *found = weft_datatype_buffer(items->datatype, weft_displace(nullptr, offset), items->count);
    /* Only its own process knows what a dynamic window holds. */
    bool fits = weft_unlikely(win->regions)
                    ? !target->locks || weft_regions_cover(win->regions, WEFT_COPY_OF(*found))
                    : bytes == 0 || weft_win_holds(target, offset, items);
    return weft_likely(fits)
               ? MPI_SUCCESS
               : weft_win_refuse_range(win, items->rank, items->displacement, items->count);
}

/* `access->target` is as weft_win_locate() found it, or shorter. If `signal` is not null, it gets a
 * request that completes with the access, or null if that is over already. */
WEFT_INLINE int weft_win_access(struct weft_win *win, int rank, struct weft_rma *access,
                                struct weft_request **signal)
{
    const struct weft_win_target *target = &win->targets[rank];
    if (signal)
        *signal = nullptr;
    if (weft_unlikely(access->target.bytes == 0))
        return MPI_SUCCESS;
    if (!target->locks)
        return weft_origin_send(win, rank,
                                &(struct weft_rma){access->kind,
                                                   access->fetches,
                                                   *WEFT_COPY_OF(access->target),
                                                   *WEFT_COPY_OF(access->outgoing),
                                                   *WEFT_COPY_OF(access->incoming),
                                                   {access->update.op, access->update.basic}},
                                signal);
    access->target.base = weft_displace(target->base, (ptrdiff_t)access->target.base);
    weft_rma_perform(access, target->locks);
    return MPI_SUCCESS;
}
