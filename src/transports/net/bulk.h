/* Large messages, which go in pieces. All of this runs inside the base port.
 *
 * The fetcher asks for a piece, and names a target if it can expose one: the receive buffer, or a
 * staging area if that has gaps. The supplier writes to the target, straight from the send buffer
 * or else through packed copies; with no target, it sends the bytes in packets. Then it sends DONE.
 * Where a target takes only one whole write, a piece with gaps at either end goes in packets.
 * Pieces are served in the order in which they were asked for, so no packet needs to name one.
 *
 * A buffer is exposed only while its piece is under way, when the program may not unmap it. So no
 * registration is ever stale, and exposing one piece overlaps with moving the last. */
#pragma once

#include "transports/net/packet.h"

/* The packets about a piece of this size wake a peer that computes. */
enum { WEFT_LEAST_URGENT = 128 << 10 };

struct weft_ask {
    uint64_t place, token;
    uint64_t offset, bytes;
    struct weft_target target;
    uint32_t has_target, is_last;
};

struct weft_fetcher {
    struct weft_source source;
    struct weft_link *fetches; /* with pieces still to ask for */
    struct weft_link *pieces;  /* under way */
    size_t piece_count, piece_bytes;
};

void weft_fetcher_init(struct weft_fetcher *fetcher, struct weft_route *route);
void weft_fetcher_take_data(struct weft_fetcher *fetcher, const struct weft_packet *packet,
                            size_t bytes);
void weft_fetcher_take_done(struct weft_fetcher *fetcher);

/* From any thread; as in struct weft_transport. */
enum weft_fetch_result weft_fetcher_fetch(struct weft_fetch *fetch);

/* For the last thread. */
void weft_fetchers_stop(struct weft_network *network);

struct weft_supplier {
    struct weft_source source;
    struct weft_link *orders;
};

void weft_supplier_init(struct weft_supplier *supplier, struct weft_route *route);
void weft_supplier_take_ask(struct weft_supplier *supplier, const struct weft_packet *packet);

/* From any thread; as in struct weft_transport. */
uint64_t weft_supplier_place_of(const struct weft_buffer *buffer);
