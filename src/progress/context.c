/* The tables of contexts, one for each home. Look-ups take no lock; making and destroying share a
 * mutex.
 *
 * A destroyed context is departing: it still routes the operations that are under way. Once it has
 * nothing left to route it leaves the table, inside its home's receive guard, and is freed after a
 * grace period. Each destruction moves a few departures along, so none waits for another thread. */
#include "progress/context.h"

#include "launch/job.h"
#include "progress/route.h"
#include "progress/widen.h"
#include "util/fatal.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    SERIAL_SHIFT = 8,
    PROCESS_SHIFT = 44,
    FIRST_CAPACITY = 2,
    DEPARTURES_TRIED = 3,
    FREED_AT_ONCE = 256,
};

static struct {
    struct cds_lfht *tables[WEFT_LANES];
    _Atomic uint64_t ids_drawn;

    alignas(2 * WEFT_CACHE_LINE) pthread_mutex_t lock;
    size_t counts[WEFT_LANES], capacities[WEFT_LANES];
    struct weft_link *departing, *departed;
    size_t departed_count;
} contexts = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct weft_context *context_of(struct weft_table_entry *entry)
{
    return entry ? weft_container_of(entry, struct weft_context, entry) : nullptr;
}

static struct weft_context *context_of_departure(struct weft_link *link)
{
    return weft_container_of(link, struct weft_context, departure);
}

uint64_t weft_context_draw_id(void)
{
    /* Relaxed: it need only be unique. The first two serials are the predefined ids'. */
    uint64_t serial = 2 + atomic_fetch_add_explicit(&contexts.ids_drawn, 1, memory_order_relaxed);
    return (uint64_t)weft_job.rank << PROCESS_SHIFT | serial << SERIAL_SHIFT | serial % WEFT_LANES;
}

struct weft_context *weft_context_create(uint64_t id, int rank, const int *processes, void *owner)
{
    struct weft_context *context = weft_allocate_lines(sizeof *context);
    context->key = (struct weft_key){.context = id, .source = rank};
    context->processes = processes;
    unsigned home = weft_home_of(id);
    context->home = &weft_lanes[home];
    context->entry.key = id;
    atomic_init(&context->owner, owner);
    weft_widen_init(context);

    pthread_mutex_lock(&contexts.lock);
    if (++contexts.counts[home] > contexts.capacities[home]) {
        contexts.capacities[home] *= 4;
        weft_table_reserve(contexts.tables[home], contexts.capacities[home]);
    }
    weft_table_enter();
    weft_table_add(contexts.tables[home], &context->entry);
    weft_table_leave();
    pthread_mutex_unlock(&contexts.lock);
    return context;
}

struct weft_context *weft_context_find(uint64_t id)
{
    return context_of(weft_table_find(contexts.tables[weft_home_of(id)], id));
}

struct weft_context *weft_context_find_at_home(struct weft_receive_half *home, uint64_t id)
{
    if (!home->recent || home->recent->key.context != id) {
        weft_table_enter();
        home->recent = weft_context_find(id);
        weft_table_leave();
    }
    return home->recent;
}

void *weft_context_find_owner(uint64_t id)
{
    weft_table_enter();
    struct weft_context *context = weft_context_find(id);
    /* Relaxed: the table published it. */
    void *owner = context ? atomic_load_explicit(&context->owner, memory_order_relaxed) : nullptr;
    weft_table_leave();
    return owner;
}

static bool try_to_remove(struct weft_endpoint *self, struct weft_context *context)
{
    struct weft_receive_half *home = &context->home->receive;
    if (!weft_guard_enter(self, &home->guard))
        return false;
    bool idle = weft_route_reset(self, context);
    if (idle) {
        home->recent = nullptr;
        weft_table_enter();
        weft_table_remove(contexts.tables[weft_lane_number(home)], &context->entry);
        weft_table_leave();
        contexts.counts[weft_lane_number(home)]--;
    }
    weft_guard_leave(self, &home->guard);
    return idle;
}

static void free_departed(void)
{
    weft_chain_for_each(link, contexts.departed)
        free(context_of_departure(link));
    contexts.departed = nullptr;
    contexts.departed_count = 0;
}

void weft_context_destroy(struct weft_context *context)
{
    /* Relaxed: a look-up that races with this may see either value. */
    atomic_store_explicit(&context->owner, nullptr, memory_order_relaxed);
    pthread_mutex_lock(&contexts.lock);
    weft_chain_append(&contexts.departing, &context->departure);
    for (int tried = 0; tried < DEPARTURES_TRIED && contexts.departing; tried++) {
        struct weft_link *oldest = contexts.departing;
        bool removed = try_to_remove(weft_self(), context_of_departure(oldest));
        weft_chain_remove(&contexts.departing, oldest);
        weft_chain_append(removed ? &contexts.departed : &contexts.departing, oldest);
        contexts.departed_count += removed;
    }
    if (contexts.departed_count >= FREED_AT_ONCE) {
        weft_table_await_readers();
        free_departed();
    }
    pthread_mutex_unlock(&contexts.lock);
}

void weft_contexts_start(void)
{
    for (unsigned home = 0; home < WEFT_LANES; home++) {
        contexts.capacities[home] = FIRST_CAPACITY;
        contexts.tables[home] = weft_table_create(FIRST_CAPACITY);
    }
}

static void dispose(struct weft_table_entry *entry)
{
    free(context_of(entry));
}

void weft_contexts_stop(void)
{
    for (unsigned home = 0; home < WEFT_LANES; home++)
        weft_table_destroy(contexts.tables[home], dispose);
    free_departed();
}
