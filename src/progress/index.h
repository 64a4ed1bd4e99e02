/* A hash table of FIFOs, one for each key. Entries are their owner's memory. Not thread-safe.
 * Only the oldest entry of a key is in a bucket, so a long FIFO slows no other key. */
#pragma once

#include "progress/wire.h"
#include "util/chain.h"

struct weft_index_entry {
    struct weft_key key;
    struct weft_link peers;         /* the entries with this key */
    struct weft_index_entry *next;  /* in the bucket */
    struct weft_index_entry **slot; /* what points here; null unless this is the oldest */
};

struct weft_index {
    struct weft_index_entry **buckets;
    size_t keys, capacity;
    unsigned shift;
};

void weft_index_grow(struct weft_index *index);
void weft_index_clear(struct weft_index *index);

WEFT_INLINE struct weft_index_entry **weft_index_bucket(const struct weft_index *index,
                                                        struct weft_key key)
{
    uint64_t mixed = key.context * UINT64_C(0xd6e8feb86659fd93) +
                     (uint32_t)key.source * UINT64_C(0x2545f4914f6cdd1d) +
                     (uint32_t)key.tag * UINT64_C(0x9e3779b97f4a7c15);
    return &index->buckets[mixed >> index->shift];
}

WEFT_INLINE struct weft_index_entry *weft_index_search(struct weft_index_entry *entry,
                                                       struct weft_key key)
{
    while (entry && (entry->key.tag != key.tag || entry->key.source != key.source ||
                     entry->key.context != key.context))
        entry = entry->next;
    return entry;
}

/* Something has been added before. */
WEFT_INLINE struct weft_index_entry *weft_index_oldest(const struct weft_index *index,
                                                       struct weft_key key)
{
    return weft_index_search(*weft_index_bucket(index, key), key);
}

WEFT_INLINE void weft_index_place(struct weft_index_entry *entry, struct weft_index_entry **slot,
                                  struct weft_index_entry *next)
{
    entry->next = next;
    entry->slot = slot;
    *slot = entry;
    if (next)
        next->slot = &entry->next;
}

WEFT_INLINE void weft_index_add(struct weft_index *index, struct weft_index_entry *entry)
{
    if (weft_unlikely(index->keys == index->capacity))
        weft_index_grow(index);
    struct weft_index_entry **bucket = weft_index_bucket(index, entry->key);
    struct weft_index_entry *oldest = weft_index_search(*bucket, entry->key);
    struct weft_link *peers = oldest ? &oldest->peers : nullptr;
    weft_chain_append(&peers, &entry->peers);
    if (oldest) {
        entry->slot = nullptr;
    } else {
        weft_index_place(entry, bucket, *bucket);
        index->keys++;
    }
}

WEFT_INLINE void weft_index_remove(struct weft_index *index, struct weft_index_entry *entry)
{
    struct weft_link *peers = &entry->peers;
    weft_chain_remove(&peers, &entry->peers);
    if (!entry->slot)
        return;
    if (peers) {
        weft_index_place(weft_container_of(peers, struct weft_index_entry, peers), entry->slot,
                         entry->next);
        return;
    }
    *entry->slot = entry->next;
    if (entry->next)
        entry->next->slot = entry->slot;
    index->keys--;
}
