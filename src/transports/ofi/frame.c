#include "transports/ofi/frame.h"

#include "launch/job.h"

static bool is_peer(int process)
{
    return process >= 0 && process < weft_job.size && process != weft_job.rank;
}

int weft_frame_sealer(uint64_t seal, uint64_t secret)
{
    int process = (int32_t)((seal ^ secret) >> 32);
    return is_peer(process) ? process : -1;
}

bool weft_frame_is_genuine(const struct weft_frame *frame, size_t bytes, uint64_t secret,
                           size_t payload)
{
    if (bytes < sizeof *frame || frame->secret != secret || !is_peer(frame->process))
        return false;
    const struct weft_packet *packet = (const struct weft_packet *)frame->body;
    size_t body_bytes = bytes - sizeof *frame;
    switch (frame->kind) {
    case WEFT_FRAME_PACKET:
        return weft_packet_has_form(packet, body_bytes, payload) &&
               packet->process == frame->process;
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
