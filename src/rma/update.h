/* Accumulates and atomics on a window's memory. Origins that reach it directly and its own server
 * all come here, so each item is updated atomically whatever the path.
 *
 * An item of up to 8 bytes that is aligned to its size is updated by the processor's atomic
 * instructions, and any other under the target's lock. That choice rests on the item's type and
 * address alone, so all make it alike. */
#pragma once

#include "op/predefined.h"
#include "rma/locks.h"

struct weft_update {
    const struct weft_op *op; /* predefined; null to compare and swap one item */
    const struct weft_datatype *basic;
};

enum { WEFT_LARGEST_SWAPPED = 16 };

/* Items of the target beyond the operand are only read. For a swap, the operand is the new value
 * and then the one to compare. `result` gets the old values, unless it is null. */
void weft_update_apply(struct weft_update update, struct weft_win_locks *locks,
                       const struct weft_buffer *target, const struct weft_buffer *operand,
                       const struct weft_buffer *result);

/* The same for one item, if one instruction can do it. `result` may be null. */
WEFT_INLINE bool weft_update_try_add(struct weft_update update, void *target, const void *operand,
                                     void *result)
{
    size_t bytes = (size_t)update.basic->size;
    if (update.op->handle != MPI_SUM || (bytes != 8 && bytes != 4) ||
        (uintptr_t)target & (bytes - 1) || !weft_datatype_is_integer(update.basic))
        return false;
    union {
        uint64_t wide;
        uint32_t narrow;
    } value;
    weft_copy_bytes((char *)&value, operand, bytes);
    /* Sequentially consistent, as are all updates: programs build their own locks on them. */
    if (bytes == 8)
        value.wide = atomic_fetch_add((_Atomic uint64_t *)target, value.wide);
    else
        value.narrow = atomic_fetch_add((_Atomic uint32_t *)target, value.narrow);
    if (result)
        weft_copy_bytes(result, (char *)&value, bytes);
    return true;
}
