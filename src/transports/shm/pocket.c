#include "transports/shm/pocket.h"

#include "util/compiler.h"

#include <stdatomic.h>

enum { SIZES = 5, SLOTS = 4 };

_Static_assert(WEFT_SMALLEST_POCKETED << (SIZES - 1) == WEFT_LARGEST_POCKETED, "one for each size");

static struct pocket {
    _Alignas(WEFT_CACHE_LINE) _Atomic uint64_t slots[SLOTS];
} pockets[SIZES];

static _Atomic uint64_t *slots_for(size_t bytes)
{
    return pockets[__builtin_ctzll(bytes / WEFT_SMALLEST_POCKETED)].slots;
}

bool weft_pocket_put(uint64_t offset, size_t bytes)
{
    _Atomic uint64_t *slots = slots_for(bytes);
    for (int index = 0; index < SLOTS; index++) {
        uint64_t empty = atomic_load_explicit(&slots[index], memory_order_relaxed);
        /* Release: pairs with weft_pocket_take(). */
        if (!empty &&
            atomic_compare_exchange_strong_explicit(&slots[index], &empty, offset,
                                                    memory_order_release, memory_order_relaxed))
            return true;
    }
    return false;
}

uint64_t weft_pocket_take(size_t bytes)
{
    _Atomic uint64_t *slots = slots_for(bytes);
    uint64_t offset = 0;
    /* Acquire: pairs with weft_pocket_put(). */
    for (int index = SLOTS - 1; index >= 0 && !offset; index--)
        if (atomic_load_explicit(&slots[index], memory_order_relaxed))
            offset = atomic_exchange_explicit(&slots[index], 0, memory_order_acquire);
    return offset;
}
