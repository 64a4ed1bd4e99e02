#include "util/table.h"

#include "util/compiler.h"
#include "util/fatal.h"
#include "util/sanitizer.h"

/* liburcu starts threads to grow a table past this. */
enum { MOST_BUCKETS = 8192 };

/* Stands, for ThreadSanitizer, for the order between a reader's leave and a grace period's end. */
static char grace_period;

static unsigned long hash_of(uint64_t key)
{
    key *= UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 32;
}

static struct weft_table_entry *entry_of(struct cds_lfht_node *node)
{
    if (!node)
        return nullptr;
    weft_tsan_acquire(node);
    return weft_container_of(node, struct weft_table_entry, node);
}

static int has_key(struct cds_lfht_node *node, const void *key)
{
    return entry_of(node)->key == *(const uint64_t *)key;
}

static unsigned long buckets_for(size_t capacity)
{
    unsigned long buckets = 1;
    while (buckets < weft_min(capacity, MOST_BUCKETS))
        buckets *= 2;
    return buckets;
}

struct cds_lfht *weft_table_create(size_t capacity)
{
    struct cds_lfht *table =
        cds_lfht_new_flavor(buckets_for(capacity), 1, 0, 0, &urcu_bp_flavor, nullptr);
    if (!table)
        weft_fatal("out of memory: cannot make a table of %zu entries", capacity);
    return table;
}

void weft_table_destroy(struct cds_lfht *table, void (*dispose)(struct weft_table_entry *))
{
    struct cds_lfht_iter position;
    struct weft_table_entry *removed = nullptr;
    weft_table_enter();
    cds_lfht_first(table, &position);
    while ((removed = entry_of(cds_lfht_iter_get_node(&position)))) {
        cds_lfht_next(table, &position);
        weft_table_remove(table, removed);
        dispose(removed);
    }
    weft_table_leave();
    cds_lfht_destroy(table, nullptr);
}

void weft_table_enter(void)
{
    urcu_bp_read_lock();
}

void weft_table_leave(void)
{
    weft_tsan_release(&grace_period);
    urcu_bp_read_unlock();
}

struct weft_table_entry *weft_table_find(struct cds_lfht *table, uint64_t key)
{
    struct cds_lfht_iter position;
    cds_lfht_lookup(table, hash_of(key), has_key, &key, &position);
    return entry_of(cds_lfht_iter_get_node(&position));
}

struct weft_table_entry *weft_table_add(struct cds_lfht *table, struct weft_table_entry *entry)
{
    weft_tsan_release(&entry->node);
    return entry_of(
        cds_lfht_add_unique(table, hash_of(entry->key), has_key, &entry->key, &entry->node));
}

void weft_table_remove(struct cds_lfht *table, struct weft_table_entry *entry)
{
    cds_lfht_del(table, &entry->node);
}

void weft_table_await_readers(void)
{
    urcu_bp_synchronize_rcu();
    weft_tsan_acquire(&grace_period);
}

void weft_table_reserve(struct cds_lfht *table, size_t capacity)
{
    cds_lfht_resize(table, buckets_for(capacity));
}
