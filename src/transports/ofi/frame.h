/* What one endpoint sends another: a header, and then a packet or an address.
 *
 * Anybody who can reach the endpoint can send it bytes, so a frame carries the job's secret.
 * Providers complete messages in any order, so it also carries its place in its pipe.
 *
 * On a stream, the DONE that follows a write would cost a system call at each end. So it rides on
 * the write as a seal: eight bytes of completion data, which stand for that frame. */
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

enum { WEFT_FRAME_OVERHEAD = sizeof(struct weft_frame) + WEFT_PACKET_OVERHEAD };

/* Whether these bytes are a frame of this job's. It reads nothing beyond them. */
bool weft_frame_is_genuine(const struct weft_frame *frame, size_t bytes, uint64_t secret,
                           size_t payload);

static inline uint64_t weft_frame_seal(uint64_t secret, int process, uint64_t number)
{
    return secret ^ ((uint64_t)process << 32 | (uint32_t)number);
}

/* The peer that a seal claims to be from, or -1. */
int weft_frame_sealer(uint64_t seal, uint64_t secret);
