/* The sending side of bulk.h. */
#include "launch/peer_order.h"
#include "transports/net/remote.h"
#include "util/fatal.h"

#include <stdlib.h>

/* A buffer is gathered from if its runs are this long on average, and cover enough of their span.
 * The gaps are pinned too. */
enum { LEAST_RUN_BYTES = 2 << 10, MOST_SPAN_PER_BYTE = 16 };

struct order {
    struct weft_link link;
    struct weft_receipt receipt;
    const struct weft_fabric *fabric;
    struct weft_ask ask;
    size_t sent;

    bool planned;
    struct weft_region region; /* if there is one, `runs` has what is left to write */
    struct iovec *all_runs, *runs;
};

uint64_t weft_supplier_place_of(const struct weft_buffer *buffer)
{
    return (uintptr_t)buffer;
}

static const struct weft_buffer *buffer_of(const struct order *order)
{
    return (const struct weft_buffer *)(uintptr_t)order->ask.place;
}

static void plan(struct order *order, bool writes_whole)
{
    struct weft_ask *ask = &order->ask;
    order->planned = true;
    if (!ask->has_target)
        return;
    size_t most = buffer_of(order)->layout && !writes_whole ? ask->bytes / LEAST_RUN_BYTES + 2 : 1;
    struct iovec *runs = order->runs = order->all_runs = weft_allocate(most * sizeof *runs);
    size_t count = weft_buffer_list_runs(buffer_of(order), ask->offset, ask->bytes, runs, most);
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (size_t index = 0; index < count; index++) {
        start = weft_min(start, (uintptr_t)runs[index].iov_base);
        end = weft_max(end, (uintptr_t)runs[index].iov_base + runs[index].iov_len);
    }
    if (count > 0 && end - start <= ask->bytes * MOST_SPAN_PER_BYTE)
        order->region = order->fabric->expose((void *)start, end - start, false);
    ask->has_target = order->region.handle || !writes_whole;
}

static struct weft_target next_target(const struct order *order)
{
    return (struct weft_target){order->ask.target.address + order->sent, order->ask.target.key};
}

static void gather(struct order *order, struct weft_route *route)
{
    size_t count = 0, bytes = 0;
    while (count < route->port->network->traits.most_runs && order->sent + bytes < order->ask.bytes)
        bytes += order->runs[count++].iov_len;
    weft_route_fabric(route)->write(route, order->runs, count, order->region, next_target(order));
    order->sent += bytes;
    order->runs += count;
}

static size_t pack(const struct order *order, void *packed, size_t most)
{
    size_t bytes = weft_min(order->ask.bytes - order->sent, most);
    weft_tsan_begin_copy();
    weft_buffer_pack(buffer_of(order), order->ask.offset + order->sent, packed, bytes);
    weft_tsan_end_copy();
    return bytes;
}

/* False if the route has no room. */
static bool send_some(struct order *order, struct weft_route *route)
{
    struct weft_packet *packet = weft_packet_begin(route, WEFT_PACKET_DATA, 0, order->sent);
    if (!packet)
        return false;
    if (order->region.handle) {
        gather(order, route);
        return true;
    }
    size_t bytes = pack(order, order->ask.has_target ? (void *)packet : packet->body,
                        route->port->network->traits.payload);
    if (order->ask.has_target)
        weft_route_fabric(route)->write_reserved(route, bytes, next_target(order));
    else
        weft_packet_send(route, bytes, false);
    order->sent += bytes;
    return true;
}

static void close_order(struct weft_receipt *receipt)
{
    struct order *order = weft_container_of(receipt, struct order, receipt);
    if (order->region.handle)
        order->fabric->withdraw(order->region);
    if (order->ask.is_last)
        weft_network_finish(order->ask.token);
    free(order->all_runs);
    free(order);
}

static bool send_orders(struct weft_source *source, struct weft_route *route)
{
    struct weft_supplier *supplier = weft_container_of(source, struct weft_supplier, source);
    while (supplier->orders) {
        struct order *order = weft_container_of(supplier->orders, struct order, link);
        if (!order->planned)
            plan(order, route->port->network->traits.writes_whole);
        while (order->sent < order->ask.bytes)
            if (!send_some(order, route))
                return false;
        if (!weft_packet_begin(route, WEFT_PACKET_DONE, 0, 0))
            return false;
        weft_chain_remove(&supplier->orders, &order->link);
        weft_route_fabric(route)->send(route, sizeof(struct weft_packet),
                                       order->ask.bytes >= WEFT_LEAST_URGENT, &order->receipt);
        /* The adapter can start on this piece while the next is exposed. */
        weft_route_fabric(route)->flush(route);
    }
    return true;
}

void weft_supplier_init(struct weft_supplier *supplier, struct weft_route *route)
{
    weft_source_init(&supplier->source, send_orders, route);
}

void weft_supplier_take_ask(struct weft_supplier *supplier, const struct weft_packet *packet)
{
    struct weft_route *route = &weft_container_of(supplier, struct weft_remote, supplier)->base;
    struct order *order = weft_allocate(sizeof *order);
    *order = (struct order){.receipt.run = close_order, .fabric = weft_route_fabric(route)};
    memcpy(&order->ask, packet->body, sizeof order->ask);
    weft_tsan_acquire_from_peers((void *)(uintptr_t)order->ask.token);
    weft_chain_append(&supplier->orders, &order->link);
    weft_source_submit(&supplier->source);
}
