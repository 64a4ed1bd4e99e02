#include "transports/ofi/frame.h"

#include "launch/job.h"

bool weft_frame_is_genuine(const struct weft_frame *frame, size_t bytes, uint64_t secret)
{
    if (bytes < sizeof *frame || frame->secret != secret || frame->process < 0 ||
        frame->process >= weft_job.size || frame->process == weft_job.rank)
        return false;
    const struct weft_packet *packet = (const struct weft_packet *)frame->body;
    size_t body_bytes = bytes - sizeof *frame;
    switch (frame->kind) {
    case WEFT_FRAME_PACKET:
        return weft_packet_is_well_formed(packet, body_bytes) && packet->process == frame->process;
    case WEFT_FRAME_PING:
    case WEFT_FRAME_PONG:
        return body_bytes == 0;
    case WEFT_FRAME_INVITATION:
    case WEFT_FRAME_REPLY:
        return frame->port > WEFT_BASE_PORT && frame->port < WEFT_PORTS &&
               (body_bytes == WEFT_ADDRESS_BYTES ||
                (body_bytes == 0 && frame->kind == WEFT_FRAME_REPLY));
    default:
        return false;
    }
}
