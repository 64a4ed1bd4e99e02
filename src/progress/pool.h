/* Objects of one size, for one thread to take and any thread to give back.
 *
 * The pool's thread uses `spare` with no synchronisation. Others push on `returned`, which it
 * empties when it runs out. Memory stays with its pool until the engine stops, so a stale pointer
 * to an object still points to one of its type. A pool may have a limit, past which its objects
 * come from malloc and go back to it. */
#pragma once

#include "util/compiler.h"
#include "util/stack.h"

#include <stdint.h>

/* The head of whatever travels through pools, inboxes and completion queues. */
struct weft_item {
    ck_stack_entry_t entry;
    struct weft_pool *pool;
};

struct weft_pool {
    ck_stack_entry_t *spare;
    size_t object_bytes;
    size_t allowance; /* bytes that it may still keep */
    struct weft_slab *slabs;
    alignas(WEFT_CACHE_LINE) ck_stack_t returned;
};

static inline struct weft_item *weft_item_of(ck_stack_entry_t *entry)
{
    return weft_container_of(entry, struct weft_item, entry);
}

void weft_pool_refill(struct weft_pool *pool);
void weft_pool_give_back(struct weft_item *item);
void weft_pool_clear(struct weft_pool *pool);

WEFT_INLINE void *weft_pool_take(struct weft_pool *pool)
{
    if (weft_unlikely(!pool->spare))
        weft_pool_refill(pool);
    ck_stack_entry_t *entry = pool->spare;
    pool->spare = entry->next;
    return entry;
}

/* `own` is the calling thread's pool for such objects. */
WEFT_INLINE void weft_pool_give(struct weft_pool *own, struct weft_item *item)
{
    if (weft_likely(item->pool == own)) {
        item->entry.next = own->spare;
        own->spare = &item->entry;
    } else {
        weft_pool_give_back(item);
    }
}
