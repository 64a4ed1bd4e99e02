#include "transports/net/port.h"

#include "transports/net/remote.h"
#include "util/jitter.h"

#include <sched.h>

enum { FREE = 0, HELD = 1, WANTED = 2 };
enum { MOST_ROUNDS = 8 };

struct weft_network_host weft_network_host;

void weft_network_call(uint64_t lanes)
{
    weft_bell_ring(weft_network_host.bell, lanes);
    weft_pager_call(weft_network_host.pager, false);
}

void weft_network_finish(uint64_t token)
{
    weft_network_host.finish(token);
    /* This thread may be the sleeper, past its last look at its requests. */
    weft_bell_ring(weft_network_host.bell, UINT64_MAX);
}

/* ---- Routes and their sources ---- */

static void file_route(struct weft_route *route, struct weft_link **chain)
{
    if (route->chain)
        weft_chain_remove(route->chain, &route->link);
    route->chain = chain;
    if (chain)
        weft_chain_append(chain, &route->link);
}

static struct weft_source *first_source(const struct weft_route *route)
{
    return weft_container_of(route->sources, struct weft_source, link);
}

static void dismiss(struct weft_source *source, struct weft_route *route)
{
    weft_chain_remove(&route->sources, &source->link);
    source->waiting = false;
}

/* A source that runs out of room goes to the back, so that a long one starves no other. */
static void pump(struct weft_route *route)
{
    while (route->sources && first_source(route)->send(first_source(route), route))
        dismiss(first_source(route), route);
    if (route->sources)
        route->sources = route->sources->next;
    weft_route_fabric(route)->flush(route);
    file_route(route, route->sources ? &route->port->stalled : nullptr);
}

static void connect_if_needed(struct weft_route *route)
{
    if (route->state == WEFT_ROUTE_CLOSED && route->sources) {
        route->state = WEFT_ROUTE_CONNECTING;
        weft_route_fabric(route)->connect(route);
    }
}

/* Acquire: pairs with weft_source_move(). */
static struct weft_route *route_of(struct weft_source *source)
{
    return atomic_load_explicit(&source->route, memory_order_acquire);
}

static void enlist(struct weft_source *source, struct weft_port *port)
{
    struct weft_route *route = route_of(source);
    if (route->port != port) {
        weft_source_submit(source);
        return;
    }
    if (!source->waiting)
        weft_chain_append(&route->sources, &source->link);
    source->waiting = true;
    if (route->state == WEFT_ROUTE_OPEN)
        file_route(route, &port->ready);
    connect_if_needed(route);
}

void weft_source_move(struct weft_source *source, struct weft_route *route)
{
    if (source->waiting)
        dismiss(source, route_of(source));
    /* Release: hands the source to whoever is inside the other port. */
    atomic_store_explicit(&source->route, route, memory_order_release);
    weft_source_submit(source);
}

/* It sends at once, so that every connection is of some use before it is closed again. */
void weft_route_open(struct weft_route *route)
{
    route->state = WEFT_ROUTE_OPEN;
    pump(route);
}

void weft_route_begin_closing(struct weft_route *route)
{
    route->state = WEFT_ROUTE_CLOSING;
    file_route(route, nullptr);
}

void weft_route_closed(struct weft_route *route)
{
    route->state = WEFT_ROUTE_CLOSED;
    connect_if_needed(route);
}

void weft_route_refuse(struct weft_route *route)
{
    if (route->state != WEFT_ROUTE_CONNECTING)
        return;
    route->state = WEFT_ROUTE_CLOSED;
    while (route->sources)
        weft_source_move(first_source(route), weft_route_to(route->process, WEFT_BASE_PORT));
}

/* ---- Entering and leaving ----
 *
 * Each change of state acquires and releases, and pairs with the rest. */

static bool try_enter(struct weft_port *port)
{
    /* Relaxed: a look that spares the holder's cache. */
    unsigned state = atomic_load_explicit(&port->state, memory_order_relaxed);
    return state == FREE &&
           atomic_compare_exchange_strong_explicit(&port->state, &state, HELD, memory_order_acq_rel,
                                                   memory_order_relaxed);
}

static bool try_leave(struct weft_port *port)
{
    unsigned held = HELD;
    return atomic_compare_exchange_strong_explicit(&port->state, &held, FREE, memory_order_acq_rel,
                                                   memory_order_relaxed);
}

static void run_tasks(struct weft_port *port)
{
    for (ck_stack_entry_t *entry = weft_stack_take_in_order(&port->inbox), *next; entry;
         entry = next) {
        next = entry->next;
        struct weft_port_task *task = weft_container_of(entry, struct weft_port_task, entry);
        task->run(task, port);
    }
}

static struct weft_route *first_route(struct weft_link *chain)
{
    return weft_container_of(chain, struct weft_route, link);
}

static int collect_completions(struct weft_port *port)
{
    int count = weft_port_queues(port) ? port->network->fabric->poll(port) : 0;
    while (count > 0 && port->stalled)
        file_route(first_route(port->stalled), &port->ready);
    return count;
}

/* Does the port's work, and leaves. A sender polls only if it runs out of room. */
static bool serve(struct weft_port *port, bool polls)
{
    bool any = false;
    /* What is left after so many rounds falls to a later poll, but none visits a bare port. */
    for (int round = 0; round < MOST_ROUNDS || !weft_port_queues(port); round++, polls = true) {
        int completions = polls ? collect_completions(port) : 0;
        any |= completions > 0 || !weft_stack_seems_empty(&port->inbox);
        run_tasks(port);
        while (port->ready)
            pump(first_route(port->ready));
        if (completions < WEFT_POLL_BATCH && (polls || !port->stalled)) {
            if (port->stalled)
                weft_pager_call(weft_network_host.pager, false);
            if (try_leave(port))
                return any;
        }
        atomic_exchange_explicit(&port->state, HELD, memory_order_acq_rel);
    }
    atomic_exchange_explicit(&port->state, FREE, memory_order_acq_rel);
    weft_network_call(UINT64_MAX);
    return true;
}

bool weft_port_poll(struct weft_port *port)
{
    return try_enter(port) && serve(port, true);
}

bool weft_port_insist(struct weft_port *port)
{
    if (atomic_fetch_or_explicit(&port->state, HELD | WANTED, memory_order_acq_rel) & HELD)
        return false;
    atomic_exchange_explicit(&port->state, HELD, memory_order_acq_rel);
    return serve(port, true);
}

void weft_port_seize(struct weft_port *port)
{
    while (!try_enter(port))
        sched_yield();
    while (!weft_stack_empty(&port->inbox))
        run_tasks(port);
}

void weft_port_post(struct weft_port *port, struct weft_port_task *task)
{
    weft_stack_push(&port->inbox, &task->entry);
    weft_race_window();
    weft_port_insist(port);
}

static void enlist_posted(struct weft_port_task *task, struct weft_port *port)
{
    struct weft_source *source = weft_container_of(task, struct weft_source, task);
    /* Pairs with weft_source_submit(): this sees the work of each caller that found it posted. */
    atomic_exchange_explicit(&source->posted, false, memory_order_acq_rel);
    enlist(source, port);
}

bool weft_source_submit(struct weft_source *source)
{
    struct weft_route *route = route_of(source);
    struct weft_port *port = route->port;
    weft_race_window();
    if (try_enter(port)) {
        bool is_unconnected = route->state != WEFT_ROUTE_OPEN;
        enlist(source, port);
        serve(port, false);
        return is_unconnected;
    }
    if (!atomic_exchange_explicit(&source->posted, true, memory_order_acq_rel)) {
        source->task.run = enlist_posted;
        weft_port_post(port, &source->task);
    }
    return false;
}

void weft_port_equip(struct weft_port *port, void *queues)
{
    /* Release: these pair with weft_port_queues(), and with weft_network_equipped(). */
    atomic_store_explicit(&port->queues, queues, memory_order_release);
    atomic_fetch_or(&port->network->equipped, UINT64_C(1) << weft_port_number(port));
    weft_network_call(UINT64_MAX); /* sleepers have not armed it */
}
