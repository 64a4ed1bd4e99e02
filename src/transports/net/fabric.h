/* What the network asks of a driver. A driver answers through port.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

enum { WEFT_PACKET_PAYLOAD = 8 << 10, WEFT_PACKET_BYTES = WEFT_PACKET_PAYLOAD + 128 };

/* Large messages are split at this size. Every device's largest message is larger. */
enum { WEFT_LARGEST_WRITE = 2 << 20 };

/* A poll that finds this many completions may have left some. */
enum { WEFT_POLL_BATCH = 16 };

#define WEFT_NO_DEADLINE INT64_MAX

struct weft_port;
struct weft_route;

/* Runs inside the port, once the peer has acknowledged a packet and all before it on its route. */
struct weft_receipt {
    void (*run)(struct weft_receipt *receipt);
};

/* Memory that the adapter may use, until it is withdrawn. */
struct weft_region {
    void *handle; /* NULL if there is none */
    uint64_t key; /* by which a peer writes to it */
};

/* A place in a peer's region. */
struct weft_target {
    uint64_t address;
    uint64_t key;
};

struct weft_fabric_limits {
    size_t most_runs; /* in one write */
    int descriptor;   /* readable after an armed event, until it is acknowledged */
};

struct weft_fabric {
    struct weft_fabric_limits (*start)(void);
    void (*stop)(void);
    /* In place of `stop`, inside every port: the adapter uses no exposed memory from now on. */
    void (*halt)(void);

    /* ---- Inside the port ---- */

    /* Ends in weft_route_open(), weft_route_refuse() or weft_network_fail(). */
    void (*connect)(struct weft_route *route);

    /* On an open route: room for the next of these three, or NULL until a poll has made some. */
    void *(*reserve)(struct weft_route *route);
    void (*send)(struct weft_route *route, size_t bytes, bool urgent, struct weft_receipt *receipt);
    void (*write_reserved)(struct weft_route *route, size_t bytes, struct weft_target target);
    void (*write)(struct weft_route *route, const struct iovec runs[], size_t count,
                  struct weft_region source, struct weft_target target);
    /* Those three may be held until this is called. They take effect in order. */
    void (*flush)(struct weft_route *route);

    /* Whether the peer has acknowledged everything. If not, later polls will learn of it. */
    bool (*settle)(struct weft_route *route);

    /* Returns how many completions it has dealt with. */
    int (*poll)(struct weft_port *port);

    /* ---- From any thread ---- */

    struct weft_region (*expose)(void *start, size_t bytes, bool writable);
    void (*withdraw)(struct weft_region region);

    /* Asks for one event, at the port's next completion, or at its next urgent packet. */
    void (*arm)(struct weft_port *port, bool urgent_only);
    void (*acknowledge_events)(void);
    /* When the base port must next be polled, or WEFT_NO_DEADLINE. */
    int64_t (*deadline)(void);
    /* As weft_network_check_peers(). A dead peer ends in weft_network_fail(), at a later poll. */
    void (*check_peers)(void);
};

extern const struct weft_fabric weft_verbs_fabric;
