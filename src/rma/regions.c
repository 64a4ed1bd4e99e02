/* A skip list, sorted by address. Writers share a mutex, and readers are in a read section of
 * liburcu's. A writer sets a node's own links and then publishes it, by a release that pairs with
 * each reader's acquire. A node that is unlinked keeps its links, and is freed after a grace
 * period. */
#include "rma/regions.h"

#include "util/fatal.h"
#include "util/table.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Each level has a quarter of the nodes of the one below. */
enum { LEVELS = 16, FREED_AT_ONCE = 1024, RUNS_AT_ONCE = 64 };

struct region {
    uintptr_t start, end;
    struct region *next_detached;
    _Atomic(struct region *) next[];
};

struct weft_regions {
    struct region *head;
    struct region *empty_head; /* regions of no bytes may lie anywhere, so they are kept apart */

    pthread_mutex_t lock;
    unsigned seed;
    struct region *detached;
    size_t detached_count;
};

static struct region *create_region(uintptr_t start, size_t bytes, int levels)
{
    struct region *region = weft_allocate_zeroed(1, sizeof *region + levels * sizeof *region->next);
    region->start = start;
    region->end = start + bytes;
    return region;
}

static struct region *next_of(struct region *region, int level)
{
    return atomic_load_explicit(&region->next[level], memory_order_acquire);
}

static void link_to(struct region *region, int level, struct region *next)
{
    atomic_store_explicit(&region->next[level], next, memory_order_release);
}

/* Finds on each level the last node that starts before `address`, or else the head. */
static void find_before(struct region *head, uintptr_t address, struct region *before[LEVELS])
{
    for (int level = LEVELS; level-- > 0; before[level] = head)
        for (struct region *next; (next = next_of(head, level)) && next->start < address;)
            head = next;
}

static void free_detached(struct weft_regions *regions)
{
    for (struct region *region; (region = regions->detached); free(region))
        regions->detached = region->next_detached;
    regions->detached_count = 0;
}

struct weft_regions *weft_regions_create(void)
{
    struct weft_regions *regions = weft_allocate(sizeof *regions);
    *regions = (struct weft_regions){.head = create_region(0, 0, LEVELS),
                                     .empty_head = create_region(0, 0, LEVELS),
                                     .lock = PTHREAD_MUTEX_INITIALIZER};
    return regions;
}

static void free_list(struct region *region)
{
    for (struct region *next; region; region = next) {
        next = next_of(region, 0);
        free(region);
    }
}

void weft_regions_destroy(struct weft_regions *regions)
{
    free_list(regions->head);
    free_list(regions->empty_head);
    free_detached(regions);
    free(regions);
}

bool weft_regions_attach(struct weft_regions *regions, uintptr_t start, size_t bytes)
{
    struct region *before[LEVELS];
    pthread_mutex_lock(&regions->lock);
    find_before(bytes ? regions->head : regions->empty_head, start, before);
    const struct region *after = next_of(before[0], 0);
    bool is_free = before[0]->end <= start && (!after || after->start >= start + bytes);
    if (is_free) {
        int levels = 1 + __builtin_ctz((unsigned)rand_r(&regions->seed) | 1U << 30) / 2;
        struct region *region = create_region(start, bytes, levels);
        for (int level = 0; level < levels; level++) {
            link_to(region, level, next_of(before[level], level));
            link_to(before[level], level, region);
        }
    }
    pthread_mutex_unlock(&regions->lock);
    return is_free;
}

static struct region *unlink_from(struct region *head, uintptr_t start)
{
    struct region *before[LEVELS];
    find_before(head, start, before);
    struct region *region = next_of(before[0], 0);
    if (!region || region->start != start)
        return nullptr;
    for (int level = 0; level < LEVELS && next_of(before[level], level) == region; level++)
        link_to(before[level], level, next_of(region, level));
    return region;
}

bool weft_regions_detach(struct weft_regions *regions, uintptr_t start)
{
    pthread_mutex_lock(&regions->lock);
    struct region *region = unlink_from(regions->empty_head, start);
    if (region || (region = unlink_from(regions->head, start))) {
        region->next_detached = regions->detached;
        regions->detached = region;
        if (++regions->detached_count == FREED_AT_ONCE) {
            weft_table_await_readers();
            free_detached(regions);
        }
    }
    pthread_mutex_unlock(&regions->lock);
    return region != nullptr;
}

/* A run may pass from one region into the next. `*last` is tried first, and may be the head. */
static bool cover_run(struct weft_regions *regions, struct iovec run, const struct region **last)
{
    uintptr_t start = (uintptr_t)run.iov_base, end = start + run.iov_len;
    for (struct region *before[LEVELS]; start < end; start = (*last)->end) {
        if ((*last)->start <= start && start < (*last)->end)
            continue;
        find_before(regions->head, start + 1, before);
        *last = before[0];
        if ((*last)->end <= start)
            return false;
    }
    return end >= (uintptr_t)run.iov_base;
}

bool weft_regions_cover(struct weft_regions *regions, const struct weft_buffer *buffer)
{
    const struct region *last = regions->head;
    bool covers = true;
    weft_table_enter();
    for (size_t done = 0, step = buffer->bytes; covers && done < buffer->bytes;) {
        struct iovec runs[RUNS_AT_ONCE];
        step = weft_min(step, buffer->bytes - done);
        size_t count = weft_buffer_list_runs(buffer, done, step, runs, RUNS_AT_ONCE);
        for (size_t index = 0; covers && index < count; index++)
            covers = cover_run(regions, runs[index], &last);
        done += count > 0 ? step : 0;
        step = count == 0 ? step / 2 : count <= RUNS_AT_ONCE / 4 ? 2 * step : step;
    }
    weft_table_leave();
    return covers;
}
