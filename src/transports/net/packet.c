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
