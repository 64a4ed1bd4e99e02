#include "transports/shm/pocket.h"

#include "util/compiler.h"

#include <stdatomic.h>

enum { SIZES = 6, KEPT_SLOTS = 4, SURPLUS_SLOTS = 64, MOST_GAIN = SURPLUS_SLOTS / 2 };

static_assert(WEFT_SMALLEST_POCKETED << (SIZES - 1) == WEFT_LARGEST_POCKETED, "one for each size");

/* Blocks go in at the lowest free slot, and come out from the highest. */
static struct pockets {
    alignas(WEFT_CACHE_LINE) _Atomic uint64_t kept[KEPT_SLOTS], surplus[SURPLUS_SLOTS];
    _Atomic int64_t gain; /* kept less lost; relaxed, since the bound need not be exact */
} by_size[SIZES];

struct slots {
    _Atomic uint64_t *first;
    int count;
};

static struct pockets *pockets_of(size_t bytes)
{
    return &by_size[__builtin_ctzll(bytes / WEFT_SMALLEST_POCKETED)];
}

static struct slots slots_of(enum weft_pocket pocket, size_t bytes)
{
    struct pockets *pockets = pockets_of(bytes);
    return pocket == WEFT_KEPT ? (struct slots){pockets->kept, KEPT_SLOTS}
                               : (struct slots){pockets->surplus, SURPLUS_SLOTS};
}

/* Relaxed: a hint, which an exchange confirms. */
static bool seems_empty(struct slots slots, int index)
{
    return !atomic_load_explicit(&slots.first[index], memory_order_relaxed);
}

static bool put(struct slots slots, uint64_t offset)
{
    for (int index = 0; index < slots.count; index++) {
        uint64_t empty = 0;
        /* Release: pairs with weft_pocket_take(). */
        if (seems_empty(slots, index) &&
            atomic_compare_exchange_strong_explicit(&slots.first[index], &empty, offset,
                                                    memory_order_release, memory_order_relaxed))
            return true;
    }
    return false;
}

bool weft_pocket_put(enum weft_pocket pocket, uint64_t offset, size_t bytes)
{
    if (pocket == WEFT_SURPLUS)
        return put(slots_of(pocket, bytes), offset);
    _Atomic int64_t *gain = &pockets_of(bytes)->gain;
    if (atomic_load_explicit(gain, memory_order_relaxed) >= MOST_GAIN ||
        !put(slots_of(pocket, bytes), offset))
        return false;
    atomic_fetch_add_explicit(gain, 1, memory_order_relaxed);
    return true;
}

void weft_pocket_count_loss(size_t bytes)
{
    atomic_fetch_sub_explicit(&pockets_of(bytes)->gain, 1, memory_order_relaxed);
}

uint64_t weft_pocket_take(enum weft_pocket pocket, size_t bytes)
{
    struct slots slots = slots_of(pocket, bytes);
    uint64_t offset = 0;
    /* Acquire: pairs with weft_pocket_put(). */
    for (int index = slots.count - 1; index >= 0 && !offset; index--)
        if (!seems_empty(slots, index))
            offset = atomic_exchange_explicit(&slots.first[index], 0, memory_order_acquire);
    return offset;
}
