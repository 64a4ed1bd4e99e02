/* A read-mostly table from 64-bit keys to objects, on liburcu's lock-free hash table.
 *
 * Finding, adding and removing never block, and happen between weft_table_enter() and _leave().
 * An object that was found stays allocated until that leave. A removed object may be freed after
 * weft_table_await_readers(). Nothing here starts a thread; the price is that a table stops growing
 * at 8,192 buckets, so more entries than that should be shared among several. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <urcu/urcu-bp.h>

#include <urcu/rculfhash.h>

struct weft_table_entry {
    struct cds_lfht_node node;
    uint64_t key;
};

struct cds_lfht *weft_table_create(size_t capacity);

/* Passes every entry to `dispose`. No other thread uses the table. */
void weft_table_destroy(struct cds_lfht *table, void (*dispose)(struct weft_table_entry *));

void weft_table_enter(void);
void weft_table_leave(void);

struct weft_table_entry *weft_table_find(struct cds_lfht *table, uint64_t key);

/* Returns `entry`, or the one that already has its key. */
struct weft_table_entry *weft_table_add(struct cds_lfht *table, struct weft_table_entry *entry);

void weft_table_remove(struct cds_lfht *table, struct weft_table_entry *entry);

/* These two block, and are called outside enter and leave. */
void weft_table_await_readers(void);
void weft_table_reserve(struct cds_lfht *table, size_t capacity);
