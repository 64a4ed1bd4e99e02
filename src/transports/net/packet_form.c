/* The check of bytes that may have come from anywhere. */
#include "launch/job.h"
#include "transports/net/bulk.h"
#include "transports/net/link.h"

static bool has_whole_records(const struct weft_packet *packet, size_t bytes)
{
    size_t end = 0;
    for (uint32_t head; end + WEFT_RECORD_ALIGNMENT <= bytes; end += weft_record_span_of(head)) {
        memcpy(&head, packet->body + end, sizeof head);
        if (weft_record_span_of(head) == 0 || weft_record_span_of(head) % WEFT_RECORD_ALIGNMENT ||
            weft_record_kind(head) == WEFT_RECORD_WINDOW_END)
            return false;
    }
    return bytes > 0 && end == bytes;
}

bool weft_packet_has_form(const struct weft_packet *packet, size_t bytes, size_t payload)
{
    if (bytes < sizeof *packet || bytes > payload + WEFT_PACKET_OVERHEAD || packet->process < 0 ||
        packet->process >= weft_job.size || packet->lane >= WEFT_LANES)
        return false;
    size_t body_bytes = bytes - sizeof *packet;
    switch (packet->kind) {
    case WEFT_PACKET_RECORDS:
        return has_whole_records(packet, body_bytes) &&
               packet->number <= weft_window_bytes(payload) - body_bytes;
    case WEFT_PACKET_TALLIES:
        return body_bytes == sizeof(uint64_t[WEFT_LANES][2]);
    case WEFT_PACKET_ASK:
        return body_bytes == sizeof(struct weft_ask);
    case WEFT_PACKET_DATA:
        return body_bytes > 0 && packet->number <= WEFT_LARGEST_WRITE - body_bytes;
    default:
        return packet->kind < WEFT_PACKET_KINDS && body_bytes == 0;
    }
}
