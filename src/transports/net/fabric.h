/* What the network asks of a driver. A driver answers through port.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/uio.h>

/* A packet's size, unless the fabric's traits give it a larger payload. */
enum {
    WEFT_PACKET_PAYLOAD = 8 << 10,
    WEFT_PACKET_OVERHEAD = 128,
    WEFT_PACKET_BYTES = WEFT_PACKET_PAYLOAD + WEFT_PACKET_OVERHEAD,
};

/* Large messages are split at this size. Every device's largest message is larger. */
enum { WEFT_LARGEST_WRITE = 2 << 20 };

/* A poll that finds this many completions may have left some. */
enum { WEFT_POLL_BATCH = 16 };

constexpr int64_t WEFT_NO_DEADLINE = INT64_MAX;

struct weft_network;
struct weft_port;
struct weft_route;

/* Runs inside the port, once the peer has acknowledged a packet and all before it on its route. */
struct weft_receipt {
    void (*run)(struct weft_receipt *receipt);
};

/* A place in a peer's region. */
struct weft_target {
    uint64_t address;
    uint64_t key;
};

/* Memory that the adapter may use, until it is withdrawn. */
struct weft_region {
    void *handle;             /* null if there is none */
    struct weft_target start; /* how a peer names its first byte */
};

enum { WEFT_ADDRESS_BYTES = 160, WEFT_WHY_BYTES = 1024 };

/* What a process publishes about a fabric that it has started. */
struct weft_card {
    uint32_t reach; /* not zero; processes that give the same number can reach each other */
    bool is_manual; /* it answers only while its program is in MPI */
    char device[80], location[64];                      /* for the user */
    alignas(uint64_t) char address[WEFT_ADDRESS_BYTES]; /* for the fabric */
};

struct weft_fabric_traits {
    size_t payload;        /* of a packet, on every rank alike; zero for WEFT_PACKET_PAYLOAD */
    size_t most_runs;      /* in one write */
    size_t least_exposed;  /* a piece of a message that is shorter than this goes in packets */
    int descriptor;        /* readable after an armed event; -1 if the fabric cannot wake anybody */
    bool tells_urgent;     /* it can be armed for urgent packets alone */
    bool wants_coalescing; /* a packet costs far more than a record */
    bool writes_whole;     /* a region that is exposed takes one write of all its bytes, or none */
    bool is_tcp;
};

/* What `start` fills in. All is zero before. */
struct weft_opening {
    struct weft_fabric_traits traits;
    struct weft_card card;
    bool saw_adapter;         /* this node has one for the fabric, whether it works or not */
    char why[WEFT_WHY_BYTES]; /* if it cannot start, in words for the user */
};

struct weft_fabric {
    /* For weft-info, outside any job: lists devices and limits, and says whether it could start. */
    void (*survey)(FILE *out);

    /* Every process calls this, so it may use the directory's meetings. It equips the base port. */
    bool (*start)(struct weft_network *network, struct weft_opening *opening);
    void (*stop)(void);
    /* In place of `stop`, inside every port: the adapter uses no exposed memory from now on. */
    void (*halt)(void);

    /* ---- Inside the port ---- */

    /* Ends in weft_route_open(), weft_route_refuse() or weft_network_fail(). */
    void (*connect)(struct weft_route *route);

    /* On an open route: room for the next of these three, or null until a poll has made some. */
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

    /* Now and then, or null: makes a dead peer end in weft_network_fail(), at a later poll. */
    void (*probe)(struct weft_port *port);

    /* ---- Inside the base port. A fabric with no `expose` needs no writes either. ---- */

    struct weft_region (*expose)(void *start, size_t bytes, bool writable);
    void (*withdraw)(struct weft_region region);

    /* ---- From any thread. Any of these may be null. ---- */

    /* Asks for one event, at the port's next completion, or at its next urgent packet. A poll of
     * the port follows. */
    void (*arm)(struct weft_port *port, bool urgent_only);
    void (*acknowledge_events)(void);
    /* When the ports must next be polled, or WEFT_NO_DEADLINE. */
    int64_t (*deadline)(void);
};

extern const struct weft_fabric weft_verbs_fabric, weft_psm2_fabric, weft_ofi_fabric;
