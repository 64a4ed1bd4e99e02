/* A port is a set of the adapter's queues, with a route to each peer that uses it. One thread at a
 * time is inside a port, and nobody waits to enter.
 *
 * A thread that finds the port held pushes a task on its inbox, and marks it WANTED. The holder
 * cannot leave while that mark is set: it clears it, and polls and runs the inbox once more. If it
 * is kept at that for too long, it calls the process's sleepers instead. */
#pragma once

#include "transports/net/network.h"
#include "util/chain.h"
#include "util/stack.h"

/* Lane k's own port is 1 + k. */
enum { WEFT_BASE_PORT = 0, WEFT_PORTS = 1 + WEFT_LANES };

struct weft_port {
    alignas(2 * WEFT_CACHE_LINE) _Atomic unsigned state;
    ck_stack_t inbox;
    struct weft_network *network;
    _Atomic(void *) queues;      /* the fabric's; null until it has made them */
    ck_stack_t returned_windows; /* see inbound.c */

    /* The rest belongs to whoever is inside. Open routes that have sources are in one chain. */
    struct weft_link *ready, *stalled;
    ck_stack_entry_t *spare_windows;
    int last_lane; /* to send records */
};

struct weft_port_task {
    ck_stack_entry_t entry;
    void (*run)(struct weft_port_task *task, struct weft_port *port);
};

/* All but the first two fields belong to whoever is inside its port. */
struct weft_route {
    struct weft_port *port;
    int process;

    enum { WEFT_ROUTE_CLOSED, WEFT_ROUTE_CONNECTING, WEFT_ROUTE_OPEN, WEFT_ROUTE_CLOSING } state;
    struct weft_link *sources; /* that have packets to send */
    struct weft_link link;
    struct weft_link **chain; /* the port's that it is in, or null */

    /* The fabric's. */
    void *connection;
    bool peer_has_finished;
};

/* Something that makes packets. It belongs to whoever is inside the port of its route. */
struct weft_source {
    /* Sends what it has on the open route; false if that ran out of room. */
    bool (*send)(struct weft_source *source, struct weft_route *route);
    _Atomic(struct weft_route *) route;

    _Atomic bool posted;
    struct weft_port_task task;
    bool waiting; /* among its route's sources */
    struct weft_link link;
};

/* A fabric that has started. A peer is reached by one network, for the whole job. */
struct weft_network {
    const struct weft_fabric *fabric;
    struct weft_fabric_traits traits;
    int card; /* the number of its cards in the directory */
    _Atomic uint64_t equipped;
    _Atomic time_t probe_time; /* relaxed: it only picks one thread for each period */
    struct weft_port ports[WEFT_PORTS];

    /* Inside the base port: see fetcher.c. */
    struct weft_staging *spare_stagings;
    int staging_count;
};

/* Constant once the networks have started. */
extern struct weft_network_host weft_network_host;

static inline int weft_port_number(const struct weft_port *port)
{
    return (int)(port - port->network->ports);
}

static inline const struct weft_fabric *weft_route_fabric(const struct weft_route *route)
{
    return route->port->network->fabric;
}

static inline void weft_source_init(struct weft_source *source,
                                    bool (*send)(struct weft_source *, struct weft_route *),
                                    struct weft_route *route)
{
    *source = (struct weft_source){.send = send, .route = route};
}

/* Acquire: pairs with weft_port_equip(). */
static inline void *weft_port_queues(struct weft_port *port)
{
    return atomic_load_explicit(&port->queues, memory_order_acquire);
}

/* A bit for each port that has queues. Acquire: likewise. */
static inline uint64_t weft_network_equipped(struct weft_network *network)
{
    return atomic_load_explicit(&network->equipped, memory_order_acquire);
}

/* ---- From any thread, inside any port or none ---- */

void weft_port_equip(struct weft_port *port, void *queues);

/* The task runs inside the port, after those posted before it. */
void weft_port_post(struct weft_port *port, struct weft_port_task *task);

/* Does nothing if another thread is inside. Returns whether anything got further. */
bool weft_port_poll(struct weft_port *port);

/* Makes sure that a poll begins after this call. Returns as weft_port_poll(). */
bool weft_port_insist(struct weft_port *port);

/* Not from inside a port. Waits to enter, runs the tasks that were posted, and never leaves. */
void weft_port_seize(struct weft_port *port);

/* The source's `send` will see all that happened before this call. Returns true if it has to wait
 * for a connection. */
bool weft_source_submit(struct weft_source *source);

/* Wakes whoever would serve these lanes, and the helper. */
void weft_network_call(uint64_t lanes);

void weft_network_finish(uint64_t token);

const struct weft_card *weft_network_card(const struct weft_network *network, int process);

void weft_network_probe_if_due(struct weft_network *network);

/* How long that process may leave a request for a connection unanswered. */
int64_t weft_network_patience(const struct weft_network *network, int process);

/* Fails the job, unless it is over. The text reads "rank 0 (...) WHAT rank 1 (...): WHY". */
void weft_network_fail(const struct weft_network *network, int process, const char *what,
                       const char *why);

/* ---- Inside the port, but not from a source's `send` ---- */

/* A route goes round these states. One with sources left connects again when it is closed. */
void weft_route_open(struct weft_route *route);
void weft_route_begin_closing(struct weft_route *route);
void weft_route_closed(struct weft_route *route);

/* A lane's own port cannot connect, so its sources go back to the base port. */
void weft_route_refuse(struct weft_route *route);

void weft_source_move(struct weft_source *source, struct weft_route *route);
