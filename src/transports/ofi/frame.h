/* What one endpoint sends another: a header, and then a packet or an address.
 *
 * Anybody who can reach the endpoint can send it bytes, so a frame carries the job's secret.
 * Providers complete messages in any order, so it also carries its place in its pipe. */
#pragma once

#include "transports/net/packet.h"

enum weft_frame_kind {
    WEFT_FRAME_PACKET,
    WEFT_FRAME_PING, /* asks for a PONG, once all before it has been taken in */
    WEFT_FRAME_PONG,
    WEFT_FRAME_INVITATION, /* the address of the sender's endpoint for a lane; asks for a REPLY */
    WEFT_FRAME_REPLY,      /* likewise, or no address if it cannot have one */
};

struct weft_frame {
    uint64_t secret;
    uint64_t number;
    int32_t process;
    uint16_t kind;
    uint16_t port; /* that an address belongs to */
    char body[];
};

enum { WEFT_FRAME_BYTES = sizeof(struct weft_frame) + WEFT_PACKET_BYTES };

/* Whether these bytes are a frame of this job's. It reads nothing beyond them. */
bool weft_frame_is_genuine(const struct weft_frame *frame, size_t bytes, uint64_t secret);
