/* The connection manager: it brings up, and closes, reliable connections over datagrams that may be
 * lost, doubled, reordered or replayed. It knows nothing of verbs, and reads no clock.
 *
 * It has one owner at a time. No callback may call back into the manager. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { WEFT_CM_DATAGRAM_BYTES = 64 }; /* at most */

constexpr int64_t WEFT_CM_NEVER = INT64_MAX;

/* Two processes have at most one connection for each port. Port 0 carries all their traffic at
 * first. The others only add speed, so they may be refused, and the pair gets by without. */
struct weft_cm_key {
    int peer;
    int port;
};

/* What the other end must know of a queue pair. */
struct weft_cm_address {
    uint32_t queue_pair;
    uint32_t first_packet;
};

enum weft_cm_fault {
    WEFT_CM_UNREACHABLE, /* the peer has not answered in time */
    WEFT_CM_NO_LOCAL_QUEUE_PAIR,
    WEFT_CM_NO_REMOTE_QUEUE_PAIR,
};

/* A queue pair's life is create, attach, open, drain, destroy. It may skip to `destroy` only if
 * neither end has been opened, or after a `fail`, or in weft_cm_destroy(). */
struct weft_cm_driver {
    /* May lose the datagram. Returns false if the peer has not started yet; the time until it has
     * does not count against it. */
    bool (*send)(void *context, int peer, const void *datagram, size_t bytes);
    /* How long the peer may leave every datagram unanswered, in nanoseconds. Only once it has
     * started. */
    int64_t (*patience)(void *context, int peer);

    /* Null on failure. */
    void *(*create)(void *context, struct weft_cm_key key, struct weft_cm_address *address);
    /* Makes it able to receive; false on failure. From then on data may come, and even the other
     * end's last message, before this end has been told to open or to drain. */
    bool (*attach)(void *context, void *queue_pair, struct weft_cm_address remote);
    /* Both ends can receive, so this one may send. What waits should go at once: when queue pairs
     * are scarce, `drain` may follow within milliseconds. */
    void (*open)(void *context, void *queue_pair);
    /* Whether it has sent or received since this was last asked. */
    bool (*was_used)(void *context, void *queue_pair);
    /* It is to send a last message, and no more. Once that has been acknowledged and the other
     * end's has come, the driver calls weft_cm_drained(). Until the other end has got as far, this
     * one must live on to acknowledge what is sent again. */
    void (*drain)(void *context, void *queue_pair);
    /* If it was opened, this ends the wish for it: the driver asks again if it has more to send. */
    void (*destroy)(void *context, void *queue_pair);

    /* The connection cannot be made, or closed, or the peer has given it up. This too ends the
     * wish. If there is a queue pair, `destroy` follows. */
    void (*fail)(void *context, struct weft_cm_key key, enum weft_cm_fault fault);
};

struct weft_cm_options {
    const struct weft_cm_driver *driver;
    void *context;
    uint64_t job; /* a random number that the job's processes share */
    int rank, size;
    int ports;
    size_t most_queue_pairs; /* at least 2; to make room, idle ones are closed first */
};

struct weft_cm;

struct weft_cm *weft_cm_create(const struct weft_cm_options *options);

/* Destroys every queue pair, and tells no peer. */
void weft_cm_destroy(struct weft_cm *cm);

/* `now` is in nanoseconds. A wish ends in `open` or `fail`, and costs nothing if it is repeated or
 * the connection is open. One made while the connection drains holds for the next. */
void weft_cm_connect(struct weft_cm *cm, struct weft_cm_key key, int64_t now);
void weft_cm_drained(struct weft_cm *cm, struct weft_cm_key key, int64_t now);

/* Takes any bytes; a datagram is exactly those that `send` was given. Returns false if they were
 * malformed or another job's, and so dropped. */
bool weft_cm_receive(struct weft_cm *cm, const void *datagram, size_t bytes, int64_t now);

/* When weft_cm_tick() is next due, or WEFT_CM_NEVER. Any other call may change it. A tick does a
 * bounded amount of work, so the next may be due at once. */
int64_t weft_cm_deadline(const struct weft_cm *cm);
void weft_cm_tick(struct weft_cm *cm, int64_t now);
