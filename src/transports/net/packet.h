/* What the ports of two processes send each other: a header, and then a body. Both ends have the
 * same byte order. Only records and their move use a lane's own port. */
#pragma once

#include "transports/net/port.h"

enum weft_packet_kind {
    WEFT_PACKET_RECORDS, /* whole records of `lane`; `number` is their offset in the window */
    WEFT_PACKET_MOVE,    /* the last on the base port for `lane`, until a status confirms it */
    WEFT_PACKET_STATUS,  /* of the link for `lane`; `number` counts the windows that were read */
    WEFT_PACKET_PAGE,
    WEFT_PACKET_QUERY,   /* for the tallies; `number` is a ticket */
    WEFT_PACKET_TALLIES, /* the answer to that ticket, and to all before it */
    WEFT_PACKET_ASK,     /* for a piece of a large message; these three are in bulk.h */
    WEFT_PACKET_DATA,    /* bytes of the oldest piece asked for, from offset `number` */
    WEFT_PACKET_DONE,    /* all of that piece has come */
    WEFT_PACKET_KINDS,
};

/* In a status. */
enum { WEFT_STATUS_THROTTLED = 1, WEFT_STATUS_MOVED = 2 };

struct weft_packet {
    int32_t process; /* the sender */
    uint8_t kind;
    uint8_t lane;
    uint16_t flags;
    uint64_t number;
    char body[];
};

static_assert(sizeof(struct weft_packet) + WEFT_RECORD_OVERHEAD <= WEFT_PACKET_OVERHEAD,
              "the longest record fits in a packet");

/* Null if the route has no room. */
struct weft_packet *weft_packet_begin(struct weft_route *route, enum weft_packet_kind kind,
                                      int lane, uint64_t number);

static inline void weft_packet_send(struct weft_route *route, size_t body_bytes, bool urgent)
{
    weft_route_fabric(route)->send(route, sizeof(struct weft_packet) + body_bytes, urgent, nullptr);
}

/* Whether these bytes have the form of a packet, on a fabric with that payload. It reads nothing
 * beyond them. */
bool weft_packet_has_form(const struct weft_packet *packet, size_t bytes, size_t payload);

static inline bool weft_packet_is_well_formed(const struct weft_packet *packet, size_t bytes)
{
    return weft_packet_has_form(packet, bytes, WEFT_PACKET_PAYLOAD);
}

/* Inside the port, for each such packet that has come. The fabric may then use its memory again. */
void weft_packet_receive(struct weft_port *port, const struct weft_packet *packet, size_t bytes);
