/* Real managers in simulated time, on a faulty wire. */
#pragma once

#include "driver.h"

/* ---- Time passes ---- */

static inline void plan_tick(struct node *node)
{
    int64_t due = weft_cm_deadline(node->cm);
    if (due >= node->tick_due)
        return;
    node->tick_due = due > net.now ? due : net.now + SERVICE;
    schedule(node->tick_due, (struct event){.what = TICK, .node = node});
}

static inline void poll_link(struct link *link)
{
    if (link->stage == DRAINING && link->last_came && link->last_acknowledged) {
        link->stage = DRAINED;
        weft_cm_drained(link->node->cm, link->key, net.now);
    }
    if (link->backlog && link->stage == OPEN) {
        transmit(link);
    } else if (link->backlog) {
        link->wish = true;
        weft_cm_connect(link->node->cm, link->key, net.now);
    }
}

/* What the adapter does, even while its process is stopped. */
static inline void happen_in_adapter(struct event *event)
{
    struct node *node = event->node;
    struct link *link = event->link;
    if (event->what == ARRIVAL && node->queued == RECEIVE_QUEUE) {
        net.overruns++;
    } else if (event->what == ARRIVAL) {
        node->queued++;
        node->serving_until =
            SERVICE + (node->serving_until > net.now ? node->serving_until : net.now);
        event->what = SERVING;
        schedule(node->serving_until, *event);
    } else if (link->stage < ATTACHED || link->number != event->number) {
        CHECK(link->fails); /* or else it has gone too early */
    } else {
        if (event->what == LAST_MESSAGE)
            send_reliably(link, ACKNOWLEDGEMENT);
        *(event->what == LAST_MESSAGE ? &link->last_came : &link->last_acknowledged) = true;
        poll_soon(link);
    }
}

static inline void happen_in_process(const struct event *event)
{
    struct node *node = event->node;
    if (net.now < node->stopped_until) {
        /* The worst order: timers run before the answers that came meanwhile are read. */
        schedule(node->stopped_until + (event->what != TICK), *event);
        return;
    }
    if (event->what == SERVING) {
        node->queued--;
        CHECK(weft_cm_receive(node->cm, event->datagram, event->bytes, net.now));
    } else if (event->what == POLL) {
        poll_link(event->link);
    } else if (node->tick_due <= net.now) {
        node->tick_due = WEFT_CM_NEVER;
        weft_cm_tick(node->cm, net.now);
    }
    plan_tick(node);
}

static inline void run_until(int64_t end)
{
    while (net.pending && net.agenda[0].time <= end) {
        struct appointment first = take_first();
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it has left the heap */
        enum happening what = first.event->what;
        net.now = first.time;
        if (!first.event->node->dead) {
            bool in_process = what == SERVING || what == TICK || what == POLL;
            in_process ? happen_in_process(first.event) : happen_in_adapter(first.event);
        }
        free(first.event);
    }
}

static inline void run_for(int64_t duration)
{
    int64_t end = net.now + duration;
    run_until(end);
    net.now = end;
}

static inline void check_link_at_rest(const void *tree_node, VISIT visit, int)
{
    const struct link *link = *(void *const *)tree_node;
    if (visit != postorder && visit != leaf)
        return;
    CHECK(!link->wish);
    CHECK(link->stage == NONE || (link->stage == OPEN && is_matched(link)));
}

/* Until nothing is left to happen, which must be within `limit` of simulated time. */
static inline void settle(int64_t limit)
{
    run_until(net.now + limit);
    CHECK(!net.pending && !net.undelivered);
    for (struct node *node = net.nodes; node < net.nodes + net.size; node++) {
        if (!node->dead) {
            CHECK(weft_cm_deadline(node->cm) == WEFT_CM_NEVER);
            twalk(node->links, check_link_at_rest);
        }
    }
}

/* ---- For tests ---- */

enum { PORTS = 3 };

static inline struct link *post(int from, int to, int port)
{
    struct link *link = link_of(from, to, port);
    link->backlog++;
    net.undelivered++;
    poll_soon(link);
    return link;
}

static inline struct weft_cm *create_manager(struct node *node)
{
    return weft_cm_create(&(struct weft_cm_options){
        .driver = &driver,
        .context = node,
        .job = UINT64_C(0x0123456789abcdef),
        .rank = node->rank,
        .size = net.size,
        .ports = PORTS,
        .most_queue_pairs = node->cap,
    });
}

/* Before the node has done anything. */
static inline void set_cap(struct node *node, size_t cap)
{
    weft_cm_destroy(node->cm);
    node->cap = cap;
    node->cm = create_manager(node);
}

static inline void begin(int nodes, size_t cap, struct conditions conditions, unsigned short seed)
{
    if (!conditions.patience)
        conditions.patience = 60 * SECOND;
    net = (struct network){.conditions = conditions, .size = nodes, .random = {1, seed, seed}};
    net.nodes = calloc((size_t)nodes, sizeof *net.nodes);
    CHECK(net.nodes);
    for (int i = 0; i < nodes; i++) {
        net.nodes[i] = (struct node){
            .rank = i, .cap = cap, .tick_due = WEFT_CM_NEVER, .device_limit = SIZE_MAX};
        net.nodes[i].cm = create_manager(&net.nodes[i]);
    }
}

static inline void stop_manager(struct node *node)
{
    node->dead = true;
    if (node->cm)
        weft_cm_destroy(node->cm);
    node->cm = nullptr;
    CHECK(node->held == 0);
}

static inline void end(void)
{
    for (int i = 0; i < net.size; i++)
        stop_manager(&net.nodes[i]);
    run_until(WEFT_CM_NEVER);
    for (int i = 0; i < net.size; i++)
        tdestroy(net.nodes[i].links, free);
    free(net.nodes);
    free(net.agenda);
}
