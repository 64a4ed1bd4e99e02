#include "transports/net/packet.h"

#include "launch/job.h"
#include "transports/net/link.h"
#include "transports/net/remote.h"

struct weft_packet *weft_packet_begin(struct weft_route *route, enum weft_packet_kind kind,
                                      int lane, uint64_t number)
{
    struct weft_packet *packet = weft_route_fabric(route)->reserve(route);
    if (packet)
        *packet = (struct weft_packet){weft_job.rank, (uint8_t)kind, (uint8_t)lane, 0, number};
    return packet;
}

static bool has_whole_records(const struct weft_packet *packet, size_t bytes)
{
    size_t end = 0;
    for (uint32_t head; end + WEFT_RECORD_ALIGNMENT <= bytes; end += weft_record_span_of(head)) {
        memcpy(&head, packet->body + end, sizeof head);
        if (weft_record_span_of(head) == 0 || weft_record_span_of(head) % WEFT_RECORD_ALIGNMENT ||
            weft_record_kind(head) == WEFT_RECORD_WINDOW_END)
            return false;
    }
    return bytes > 0 && end == bytes && packet->number <= WEFT_WINDOW_BYTES - bytes;
}

bool weft_packet_is_well_formed(const struct weft_packet *packet, size_t bytes)
{
    if (bytes < sizeof *packet || bytes > WEFT_PACKET_BYTES || packet->process < 0 ||
        packet->process >= weft_job.size || packet->lane >= WEFT_LANES)
        return false;
    size_t body_bytes = bytes - sizeof *packet;
    switch (packet->kind) {
    case WEFT_PACKET_RECORDS:
        return has_whole_records(packet, body_bytes);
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

void weft_packet_receive(struct weft_port *port, const struct weft_packet *packet, size_t bytes)
{
    struct weft_remote *remote = weft_remote(packet->process);
    size_t body_bytes = bytes - sizeof *packet;
    switch (packet->kind) {
    case WEFT_PACKET_RECORDS:
        weft_inbound_append(port, remote, packet, body_bytes);
        break;
    case WEFT_PACKET_MOVE:
        weft_inbound_confirm_move(remote, packet->lane);
        break;
    case WEFT_PACKET_STATUS:
        weft_outbound_take_status(remote, packet);
        break;
    case WEFT_PACKET_PAGE:
        weft_pager_call(weft_network_host.pager, true);
        break;
    case WEFT_PACKET_QUERY:
        weft_control_take_query(&remote->control, packet);
        break;
    case WEFT_PACKET_TALLIES:
        weft_control_take_tallies(&remote->control, packet);
        break;
    case WEFT_PACKET_ASK:
        weft_supplier_take_ask(&remote->supplier, packet);
        break;
    case WEFT_PACKET_DATA:
        weft_fetcher_take_data(&remote->fetcher, packet, body_bytes);
        break;
    default:
        weft_fetcher_take_done(&remote->fetcher);
    }
}
