#include "progress/index.h"

#include "util/fatal.h"

#include <stdlib.h>

enum { BUCKETS_PER_KEY = 4, FIRST_CAPACITY = 16 };

WEFT_COLD void weft_index_grow(struct weft_index *index)
{
    struct weft_index old = *index;
    index->capacity = weft_max(2 * old.capacity, FIRST_CAPACITY);
    size_t buckets = BUCKETS_PER_KEY * index->capacity;
    index->buckets = weft_allocate_lines(buckets * sizeof(struct weft_index_entry *));
    index->shift = 64 - (unsigned)__builtin_ctzll(buckets);
    for (size_t bucket = 0; bucket < BUCKETS_PER_KEY * old.capacity; bucket++) {
        for (struct weft_index_entry *entry = old.buckets[bucket], *next; entry; entry = next) {
            next = entry->next;
            struct weft_index_entry **slot = weft_index_bucket(index, entry->key);
            weft_index_place(entry, slot, *slot);
        }
    }
    weft_index_clear(&old);
}

void weft_index_clear(struct weft_index *index)
{
    free((void *)index->buckets);
    *index = (struct weft_index){};
}
