/* The simulation's processes, their links, and its agenda of events. */
#pragma once

#include "../support/check.h"

#include "cm_udcm/manager.h"

#include <search.h>
#include <string.h>

constexpr int64_t MICROSECOND = 1000;
constexpr int64_t MILLISECOND = 1'000'000;
constexpr int64_t SECOND = 1'000'000'000;

enum { RECEIVE_QUEUE = 256, LATENCY = 5 * MICROSECOND, SERVICE = 2 * MICROSECOND };

enum stage { NONE, CREATED, ATTACHED, OPEN, DRAINING, DRAINED };

/* One end of what two nodes have on a port, through all its queue pairs. */
struct link {
    struct weft_cm_key key;
    struct node *node;
    enum stage stage;
    uint32_t number, attached_to;
    bool wish, used, last_came, last_acknowledged;
    bool hot; /* always in use */
    int backlog, received, opens, fails;
    enum weft_cm_fault fault;
    int64_t failed_at;
};

struct node {
    struct weft_cm *cm;
    void *links;
    int rank, queued;
    size_t cap, held;
    int64_t tick_due, serving_until;
    /* Faults. */
    bool dead;
    int64_t starts_at, stopped_until;
    size_t device_limit;
    int create_failures, attach_failures; /* that are still to come */
};

/* Chances are in percent. */
struct conditions {
    int loss, doubling, replay;
    int64_t most_delay, most_replay_delay, most_drain_time, patience;
    int create_failure, attach_failure;
};

enum happening { ARRIVAL, SERVING, TICK, POLL, LAST_MESSAGE, ACKNOWLEDGEMENT };

struct event {
    enum happening what;
    uint32_t number; /* of the queue pair that it is for */
    struct node *node;
    struct link *link;
    size_t bytes;
    uint8_t datagram[WEFT_CM_DATAGRAM_BYTES];
};

static struct network {
    struct conditions conditions;
    struct node *nodes;
    int size;
    int64_t now, last_delivery;
    unsigned short random[3];
    uint32_t last_number;
    long undelivered, fails, datagrams, overruns, opens;
    long early_deliveries; /* to a queue pair that had not been opened yet */
    /* A binary heap. */
    struct appointment {
        int64_t time;
        struct event *event;
    } *agenda;
    size_t pending, capacity;
} net;

static inline int64_t random_below(int64_t bound)
{
    return (int64_t)(erand48(net.random) * (double)bound);
}

static inline bool chance(int percent)
{
    return percent && random_below(100) < percent;
}

static inline void schedule(int64_t time, struct event event)
{
    if (net.pending == net.capacity) {
        net.capacity = 2 * net.capacity + 64;
        net.agenda = reallocarray(net.agenda, net.capacity, sizeof *net.agenda);
    }
    struct event *copy = malloc(sizeof *copy);
    CHECK(net.agenda && copy);
    *copy = event;
    size_t at = net.pending++;
    for (; at && net.agenda[(at - 1) / 2].time > time; at = (at - 1) / 2)
        net.agenda[at] = net.agenda[(at - 1) / 2];
    net.agenda[at] = (struct appointment){time, copy};
}

static inline struct appointment take_first(void)
{
    struct appointment first = net.agenda[0], last = net.agenda[--net.pending];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < net.pending; at = child) {
        child += child + 1 < net.pending && net.agenda[child + 1].time < net.agenda[child].time;
        if (last.time <= net.agenda[child].time)
            break;
        net.agenda[at] = net.agenda[child];
    }
    net.agenda[at] = last;
    return first;
}

static inline int compare_links(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct weft_cm_key));
}

static inline struct link *link_of(int from, int to, int port)
{
    struct node *node = &net.nodes[from];
    struct weft_cm_key key = {to, port};
    void **found = tfind(&key, &node->links, compare_links);
    if (found)
        return *found;
    struct link *link = malloc(sizeof *link);
    CHECK(link);
    *link = (struct link){.key = key, .node = node};
    CHECK(tsearch(link, &node->links, compare_links));
    return link;
}

static inline struct link *far_end(const struct link *link)
{
    return link_of(link->key.peer, link->node->rank, link->key.port);
}

static inline bool is_matched(const struct link *link)
{
    const struct link *far = far_end(link);
    return link->stage >= ATTACHED && far->stage >= ATTACHED && link->attached_to == far->number &&
           far->attached_to == link->number;
}

static inline void poll_soon(struct link *link)
{
    schedule(net.now + SERVICE, (struct event){.what = POLL, .node = link->node, .link = link});
}

static inline void transmit(struct link *link)
{
    CHECK(is_matched(link));
    if (!link->backlog)
        return;
    struct link *far = far_end(link);
    net.early_deliveries += far->stage == ATTACHED;
    far->received += link->backlog;
    net.undelivered -= link->backlog;
    net.last_delivery = net.now;
    link->backlog = 0;
    link->used = far->used = true;
}
