#include "progress/pool.h"

#include "util/fatal.h"

#include <stdlib.h>

enum { OBJECTS_IN_SLAB = 32 };

struct weft_slab {
    struct weft_slab *next;
    alignas(WEFT_CACHE_LINE) char objects[];
};

WEFT_NOINLINE void weft_pool_refill(struct weft_pool *pool)
{
    pool->spare = weft_stack_take(&pool->returned);
    if (pool->spare)
        return;
    size_t bytes = OBJECTS_IN_SLAB * pool->object_bytes;
    if (bytes > pool->allowance) {
        struct weft_item *item = weft_allocate(pool->object_bytes);
        *item = (struct weft_item){};
        pool->spare = &item->entry;
        return;
    }
    pool->allowance -= bytes;
    struct weft_slab *slab = weft_allocate_lines(sizeof *slab + bytes);
    slab->next = pool->slabs;
    pool->slabs = slab;
    for (size_t index = OBJECTS_IN_SLAB; index-- > 0;) {
        struct weft_item *item = (struct weft_item *)(slab->objects + index * pool->object_bytes);
        item->pool = pool;
        weft_pool_give(pool, item);
    }
}

WEFT_NOINLINE void weft_pool_give_back(struct weft_item *item)
{
    if (item->pool)
        weft_stack_push(&item->pool->returned, &item->entry);
    else
        free(item);
}

void weft_pool_clear(struct weft_pool *pool)
{
    for (struct weft_slab *slab = pool->slabs, *next; slab; slab = next) {
        next = slab->next;
        free(slab);
    }
    *pool = (struct weft_pool){.object_bytes = pool->object_bytes};
}
