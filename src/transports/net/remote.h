/* What the network keeps for a peer. An unused peer costs a pointer. A remote and its routes are
 * made by whichever thread first needs them, and last until the network stops. */
#pragma once

#include "transports/net/bulk.h"
#include "transports/net/control.h"

struct weft_remote {
    struct weft_route base;
    struct weft_control control;
    struct weft_fetcher fetcher;
    struct weft_supplier supplier;

    /* By lane. Each is stored once, with release order. */
    _Atomic(struct weft_route *) own_routes[WEFT_LANES];
    _Atomic(struct weft_outbound *) outbound[WEFT_LANES];
    _Atomic(struct weft_inbound *) inbound[WEFT_LANES];
};

void weft_remotes_start(void);
void weft_remotes_stop(void);

struct weft_network *weft_network_to(int process);
struct weft_remote *weft_remote(int process);
struct weft_route *weft_route_to(int process, int port);

/* For the last thread: whether every peer has acknowledged all that there was to send. */
bool weft_remotes_settle(void);
