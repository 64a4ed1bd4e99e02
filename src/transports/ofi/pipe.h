/* A route's connection: the frames and writes from one endpoint to one peer's, and the frames back.
 * It belongs to whoever is inside the route's port.
 *
 * Operations queue here until the provider takes them. A write and a later send may land in either
 * order, so a send stays in the queue until the writes before it have been delivered. */
#pragma once

#include "transports/net/sorter.h"
#include "transports/ofi/endpoint.h"

struct weft_ofi_pipe {
    struct weft_route *route;
    struct weft_ofi_endpoint *endpoint;
    struct weft_link link, blocked_link; /* in the endpoint's two chains */
    bool is_blocked;
    fi_addr_t address; /* FI_ADDR_NOTAVAIL until the peer has given it */

    struct weft_link *queue;
    struct weft_ofi_operation *reserved;
    size_t operations; /* queued or posted */
    size_t posted, writes_posted;
    bool has_posted, has_failed;

    /* While the provider refuses all that it is given: when it last did, and for how long it has.
     */
    int64_t refusal_time, refused_for;

    uint64_t frames;
    uint64_t frames_pinged;    /* those up to the last PING */
    uint64_t frames_to_settle; /* those up to the last that carried something */
    uint64_t pongs_awaited;

    struct weft_sorter sorter;
    uint64_t missing; /* the frame that later ones have waited for since `gap_from`, if not zero */
    int64_t gap_from;
};

/* The route's port has an endpoint. */
struct weft_ofi_pipe *weft_ofi_pipe(struct weft_route *route);
void weft_ofi_pipes_free(struct weft_ofi_endpoint *endpoint);

/* Unless it has one already. Returns whether it now has. */
bool weft_ofi_pipe_set_address(struct weft_ofi_pipe *pipe, const char address[WEFT_ADDRESS_BYTES]);

/* Sends a frame that is no packet, however full the pipe is. The address may be null. */
void weft_ofi_pipe_signal(struct weft_ofi_pipe *pipe, enum weft_frame_kind kind, int port,
                          const char *address);

/* For each send or write that has completed; `failure` is null if it did so well. */
void weft_ofi_pipe_complete(struct weft_ofi_operation *operation, const char *failure);

/* After a poll: gives the provider what it had no room for. */
void weft_ofi_pipes_retry(struct weft_ofi_endpoint *endpoint);

/* Once in each period of weft_network_check_peers(). */
void weft_ofi_pipes_check(struct weft_port *port);

/* As in struct weft_fabric. */
void *weft_ofi_reserve(struct weft_route *route);
void weft_ofi_send(struct weft_route *route, size_t bytes, bool urgent,
                   struct weft_receipt *receipt);
void weft_ofi_write_reserved(struct weft_route *route, size_t bytes, struct weft_target target);
void weft_ofi_write(struct weft_route *route, const struct iovec runs[], size_t count,
                    struct weft_region source, struct weft_target target);
void weft_ofi_flush(struct weft_route *route);
bool weft_ofi_settle(struct weft_route *route);
