/* A reliable queue pair to one peer's port. The manager's owner makes and attaches it; from the
 * time that it is opened, it belongs to whoever is inside its port. */
#pragma once

#include "cm_udcm/manager.h"
#include "transports/verbs/queues.h"

enum { WEFT_SEND_SLOTS = 64 };

struct weft_connection {
    struct ibv_qp *queue_pair;
    struct weft_queues *queues;
    struct weft_route *route;
    uint32_t first_packet, inline_bytes;
    _Atomic bool used;     /* relaxed: a hint for the manager */
    struct weft_link link; /* among its queues' opened ones; zero until then */

    /* Work requests that may be under way: a ring, by these two counts. */
    unsigned posted, completed;
    unsigned unsignalled; /* since the last that was */
    int buffers_held, signals_held;
    struct ibv_mr *own_buffer; /* once it has found the port's all taken */
    struct weft_slot {
        char *buffer;
        struct weft_receipt *receipt;
        bool signalled;
    } slots[WEFT_SEND_SLOTS];

    enum {
        WEFT_CONNECTION_WORKING,
        WEFT_CONNECTION_FINISHING,
        WEFT_CONNECTION_DRAINED,
        WEFT_CONNECTION_BROKEN
    } state;
};

/* ---- For the manager's owner. These fail with errno set. ---- */

struct weft_connection *weft_connection_create(struct weft_route *route,
                                               struct weft_queues *queues);
bool weft_connection_attach(struct weft_connection *connection, struct weft_cm_address address);

/* ---- Inside the port ---- */

void weft_connection_open(struct weft_connection *connection);

/* No completion may be left that names it, unless the port is never polled again. */
void weft_connection_destroy(struct weft_connection *connection);

/* As in struct weft_fabric. */
void *weft_connection_reserve(struct weft_route *route);
void weft_connection_send(struct weft_route *route, size_t bytes, bool urgent,
                          struct weft_receipt *receipt);
void weft_connection_write_reserved(struct weft_route *route, size_t bytes,
                                    struct weft_target target);
void weft_connection_write(struct weft_route *route, const struct iovec runs[], size_t count,
                           struct weft_region source, struct weft_target target);
void weft_connection_flush(struct weft_route *route);
bool weft_connection_settle(struct weft_route *route);

/* Makes sure that the peer's adapter has something to acknowledge. This does not count as use. */
void weft_connection_probe(struct weft_connection *connection);

/* Sends the last packet: an empty one, with this rank as its immediate data. */
void weft_connection_finish(struct weft_connection *connection);

/* For the completion of one of its work requests. */
void weft_connection_complete(struct weft_connection *connection, enum ibv_wc_status status);

/* It sends no more, and gives back what it holds of the port's. */
void weft_connection_break(struct weft_connection *connection);

static inline struct weft_connection *weft_connection_at(struct weft_link *link)
{
    return weft_container_of(link, struct weft_connection, link);
}

static inline void weft_connection_touch(struct weft_connection *connection)
{
    if (!atomic_load_explicit(&connection->used, memory_order_relaxed))
        atomic_store_explicit(&connection->used, true, memory_order_relaxed);
}
