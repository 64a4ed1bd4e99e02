/* The simulation's driver. It checks that the manager keeps to the contract in manager.h. */
#pragma once

#include "nodes.h"

static inline bool on_send(void *, int peer, const void *datagram, size_t bytes)
{
    const struct conditions *wire = &net.conditions;
    struct event event = {.what = ARRIVAL, .node = &net.nodes[peer], .bytes = bytes};
    if (net.now < event.node->starts_at)
        return false;
    CHECK(bytes <= sizeof event.datagram);
    memcpy(event.datagram, datagram, bytes);
    net.datagrams++;
    for (int copies = !chance(wire->loss) + chance(wire->doubling); copies; copies--)
        schedule(net.now + LATENCY + random_below(wire->most_delay), event);
    if (chance(wire->replay))
        schedule(net.now + LATENCY + random_below(wire->most_replay_delay), event);
    return true;
}

static inline int64_t on_patience(void *, int peer)
{
    CHECK(net.now >= net.nodes[peer].starts_at);
    return net.conditions.patience;
}

static inline bool goes_wrong(int *failures_to_come, int percent)
{
    if (!*failures_to_come)
        return chance(percent);
    --*failures_to_come;
    return true;
}

static inline void *on_create(void *context, struct weft_cm_key key,
                              struct weft_cm_address *address)
{
    struct node *node = context;
    struct link *link = link_of(node->rank, key.peer, key.port);
    CHECK(link->stage == NONE && node->held < node->cap);
    if (node->held >= node->device_limit ||
        goes_wrong(&node->create_failures, net.conditions.create_failure))
        return nullptr;
    node->held++;
    link->stage = CREATED;
    link->number = ++net.last_number;
    link->used = link->last_came = link->last_acknowledged = false;
    *address = (struct weft_cm_address){link->number, ~link->number};
    return link;
}

static inline bool on_attach(void *context, void *queue_pair, struct weft_cm_address remote)
{
    struct node *node = context;
    struct link *link = queue_pair;
    CHECK(link->stage == CREATED && remote.first_packet == ~remote.queue_pair);
    if (goes_wrong(&node->attach_failures, net.conditions.attach_failure))
        return false;
    link->stage = ATTACHED;
    link->attached_to = remote.queue_pair;
    return true;
}

static inline void on_open(void *context, void *queue_pair)
{
    struct link *link = queue_pair;
    CHECK(link->node == context && link->stage == ATTACHED);
    link->stage = OPEN;
    link->wish = false;
    link->opens++;
    net.opens++;
    transmit(link);
}

static inline bool on_was_used(void *context, void *queue_pair)
{
    struct link *link = queue_pair;
    CHECK(link->node == context && link->stage == OPEN);
    bool used = link->used || link->hot;
    link->used = false;
    return used;
}

static inline void send_reliably(const struct link *link, enum happening what)
{
    struct link *far = far_end(link);
    schedule(
        net.now + LATENCY + random_below(net.conditions.most_drain_time),
        (struct event){.what = what, .node = far->node, .link = far, .number = link->attached_to});
}

static inline void on_drain(void *context, void *queue_pair)
{
    struct link *link = queue_pair;
    CHECK(link->node == context && link->stage == OPEN);
    link->stage = DRAINING;
    send_reliably(link, LAST_MESSAGE);
}

static inline void on_destroy(void *context, void *queue_pair)
{
    struct link *link = queue_pair, *far = far_end(link);
    CHECK(link->node == context && link->stage != NONE);
    bool excused = link->node->dead || (link->fails && link->failed_at == net.now);
    if (!excused && (link->stage >= OPEN || (is_matched(link) && far->stage >= OPEN)))
        CHECK(link->stage == DRAINED && (!is_matched(link) || far->stage == DRAINED));
    link->stage = NONE;
    link->node->held--;
    if (link->backlog && !link->node->dead)
        poll_soon(link);
}

static inline void on_fail(void *context, struct weft_cm_key key, enum weft_cm_fault fault)
{
    struct link *link = link_of(((struct node *)context)->rank, key.peer, key.port);
    CHECK(link->wish || fault == WEFT_CM_UNREACHABLE);
    net.undelivered -= link->backlog;
    net.fails += key.port == 0 || fault == WEFT_CM_UNREACHABLE;
    link->backlog = 0;
    link->wish = false;
    link->fails++;
    link->fault = fault;
    link->failed_at = net.now;
}

static const struct weft_cm_driver driver = {
    .send = on_send,
    .patience = on_patience,
    .create = on_create,
    .attach = on_attach,
    .open = on_open,
    .was_used = on_was_used,
    .drain = on_drain,
    .destroy = on_destroy,
    .fail = on_fail,
};
