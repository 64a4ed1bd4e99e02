/* A port's completion queue, shared receive queue and packet buffers. Whoever is inside the port
 * uses them, so its queue pairs need no lock where the device has thread domains. */
#pragma once

#include "transports/net/port.h"
#include "transports/verbs/adapter.h"

enum { WEFT_MOST_SEND_BUFFERS = 64, WEFT_MOST_RUNS = 8, WEFT_MOST_BATCHED = 16 };

/* The low bits of a work request's id say what the rest points to. */
enum weft_work {
    WEFT_WORK_SEND,    /* a connection */
    WEFT_WORK_RECEIVE, /* a buffer */
    WEFT_WORK_DATAGRAM_SEND,
    WEFT_WORK_DATAGRAM_RECEIVE,
    WEFT_WORK_MASK = 3,
};

static inline uint64_t weft_work_id(enum weft_work work, void *subject)
{
    return (uintptr_t)subject | work;
}

static inline void *weft_work_subject(uint64_t id)
{
    return (void *)(uintptr_t)(id & ~(uint64_t)WEFT_WORK_MASK);
}

/* X(field, what WEFT_VERBOSE calls it) */
#define WEFT_VERBS_COUNTS(X)                                                                       \
    X(connections, "connections")                                                                  \
    X(packets, "packets")                                                                          \
    X(inlined, "inline")                                                                           \
    X(writes, "writes")                                                                            \
    X(probes, "probes")                                                                            \
    X(packed_bytes, "bytes packed")                                                                \
    X(direct_bytes, "bytes in place")                                                              \
    X(send_posts, "send posts")                                                                    \
    X(send_completions, "send completions")                                                        \
    X(receive_completions, "receive completions")                                                  \
    X(receive_posts, "receive posts")                                                              \
    X(polls, "fruitful polls")

struct weft_verbs_counts {
#define FIELD(field, name) uint64_t field;
    WEFT_VERBS_COUNTS(FIELD)
#undef FIELD
};

struct weft_queues {
    struct ibv_cq *completions;
    struct ibv_srq *receives;
    struct ibv_td *thread_domain; /* or null */
    struct ibv_pd *domain;
    struct ibv_mr *region; /* of all the buffers */

    int receive_buffers, send_buffers;
    char *free_buffers[WEFT_MOST_SEND_BUFFERS];
    int free_count;
    int signals_left; /* so that the completion queue cannot overflow */

    struct ibv_recv_wr reposts[WEFT_MOST_BATCHED];
    struct ibv_sge repost_entries[WEFT_MOST_BATCHED];
    int repost_count;

    /* Sends for one connection, until its flush. */
    struct ibv_send_wr batch[WEFT_MOST_BATCHED];
    struct ibv_sge batch_entries[WEFT_MOST_BATCHED][WEFT_MOST_RUNS];
    int batch_count;

    struct weft_link *opened; /* the connections that completions may name, broken ones too */

    struct weft_verbs_counts counts;
};

/* `datagrams` is how many completions the caller adds of its own. Null on failure, with errno set.
 */
struct weft_queues *weft_queues_create(bool is_base, int datagrams);
void weft_queues_destroy(struct weft_queues *queues);

/* Gives a buffer to the shared receive queue, perhaps later and with others. */
void weft_queues_repost(struct weft_queues *queues, char *buffer);
