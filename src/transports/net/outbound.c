/* The engine writes the link, and whoever is inside its port reads it, as record.h describes.
 * Records that wait for a connection, or for room, leave together in one packet.
 *
 * To move to its lane's own port, a link sends a MOVE and then nothing until that is confirmed. So
 * no packet overtakes another, and only one port at a time appends to the other end. It may go back
 * with no such step, since a refused route has no connection with packets under way. */
#include "transports/net/link.h"
#include "transports/net/remote.h"
#include "util/fatal.h"

#include <stdlib.h>

/* How often a link follows another lane through the base port before it moves. */
enum { CROSSINGS_TO_MOVE = 256 };

struct weft_outbound {
    /* The writer's. */
    struct weft_window *writing;
    uint64_t windows_opened;
    struct weft_hold hold;
    uintptr_t submitted; /* the cursor, when it last submitted the source itself */
    struct weft_network *network;

    /* Relaxed: the reader's news publishes nothing. */
    _Atomic uint64_t windows_read;
    _Atomic bool throttled;
    _Atomic bool moving;                 /* inside the base port */
    _Atomic(struct weft_window *) spare; /* each exchange acquires and releases */

    /* Inside its port. */
    alignas(WEFT_CACHE_LINE) struct weft_source source;
    struct weft_window *sending;
    size_t sent;
    int lane;
    unsigned crossings;
};

/* So that the engine notifies every commit. */
static struct weft_bell always_armed = {.armed = UINT64_MAX};

static struct weft_outbound *outbound_of(struct weft_remote *remote, int lane)
{
    /* Acquire: pairs with weft_outbound_connect(). */
    return atomic_load_explicit(&remote->outbound[lane], memory_order_acquire);
}

static struct weft_window *swap_spare(struct weft_outbound *link, struct weft_window *window)
{
    return atomic_exchange_explicit(&link->spare, window, memory_order_acq_rel);
}

/* ---- Inside its port ---- */

/* How many bytes of whole records can go in the next packet. */
static size_t measure_records(struct weft_outbound *link)
{
    size_t most = link->network->traits.payload + WEFT_RECORD_OVERHEAD;
    for (size_t bytes = 0;;) {
        uint32_t head = weft_link_head(link->sending->records + link->sent + bytes);
        if (weft_record_kind(head) == WEFT_RECORD_WINDOW_END && bytes == 0) {
            struct weft_window *finished = link->sending;
            link->sending = finished->next;
            link->sent = 0;
            free(swap_spare(link, finished));
        } else if (weft_record_span_of(head) == 0 || bytes + weft_record_span_of(head) > most) {
            return bytes;
        } else {
            bytes += weft_record_span_of(head);
        }
    }
}

static void count_crossing(struct weft_outbound *link, struct weft_port *port)
{
    if (weft_port_number(port) == WEFT_BASE_PORT && port->last_lane != link->lane &&
        link->crossings < CROSSINGS_TO_MOVE)
        link->crossings++;
    port->last_lane = link->lane;
}

static bool begin_move(struct weft_outbound *link, struct weft_route *route)
{
    if (!weft_packet_begin(route, WEFT_PACKET_MOVE, link->lane, 0))
        return false;
    /* Urgent, since the link's records now wait for the peer. */
    weft_packet_send(route, 0, true);
    atomic_store_explicit(&link->moving, true, memory_order_relaxed);
    link->crossings++;
    return true;
}

static bool send_records(struct weft_source *source, struct weft_route *route)
{
    struct weft_outbound *link = weft_container_of(source, struct weft_outbound, source);
    if (atomic_load_explicit(&link->moving, memory_order_relaxed))
        return true;
    for (size_t bytes;
         link->crossings != CROSSINGS_TO_MOVE && (bytes = measure_records(link)) > 0;) {
        struct weft_packet *packet =
            weft_packet_begin(route, WEFT_PACKET_RECORDS, link->lane, link->sent);
        if (!packet)
            return false;
        memcpy(packet->body, link->sending->records + link->sent, bytes);
        weft_packet_send(route, bytes, false);
        link->sent += bytes;
        count_crossing(link, route->port);
    }
    return link->crossings != CROSSINGS_TO_MOVE || begin_move(link, route);
}

void weft_outbound_take_status(struct weft_remote *remote, const struct weft_packet *packet)
{
    struct weft_outbound *link = outbound_of(remote, packet->lane);
    atomic_store_explicit(&link->windows_read, packet->number, memory_order_relaxed);
    atomic_store_explicit(&link->throttled, packet->flags & WEFT_STATUS_THROTTLED,
                          memory_order_relaxed);
    if (packet->flags & WEFT_STATUS_MOVED &&
        atomic_exchange_explicit(&link->moving, false, memory_order_relaxed))
        weft_source_move(&link->source, weft_route_to(remote->base.process, 1 + packet->lane));
    weft_network_call(UINT64_C(1) << packet->lane);
}

/* ---- The writer ---- */

static struct weft_window *open_window(struct weft_link_writer *writer)
{
    struct weft_outbound *link = writer->channel;
    struct weft_window *window = swap_spare(link, nullptr);
    link->writing = window = window ? window : weft_window_allocate(link->network);
    link->windows_opened++;
    window->next = nullptr;
    writer->cursor = window->records;
    writer->limit = window->records + weft_window_bytes(link->network->traits.payload);
    /* Relaxed: whatever leads the port to this window publishes it. */
    atomic_store_explicit((weft_record_head *)window->records, 0, memory_order_relaxed);
    return window;
}

void weft_outbound_connect(struct weft_link_writer *writer, int process, int lane)
{
    struct weft_remote *remote = weft_remote(process);
    struct weft_outbound *link = weft_allocate_lines(sizeof *link);
    *writer = (struct weft_link_writer){
        .bell = &always_armed, .throttle = &link->throttled, .channel = link};
    link->lane = lane;
    link->hold.source = &link->source;
    link->network = remote->base.port->network;
    link->sending = open_window(writer);
    weft_source_init(&link->source, send_records, &remote->base);
    /* Release: pairs with outbound_of(). */
    atomic_store_explicit(&remote->outbound[lane], link, memory_order_release);
}

bool weft_outbound_refill(struct weft_link_writer *writer, size_t span)
{
    (void)span; /* a window holds the longest */
    struct weft_outbound *link = writer->channel;
    uint64_t read = atomic_load_explicit(&link->windows_read, memory_order_relaxed);
    if (link->windows_opened - read >= WEFT_WINDOW_CREDITS)
        return false;
    struct weft_window *full = link->writing;
    char *end = writer->cursor;
    full->next = open_window(writer);
    weft_link_commit(end, WEFT_RECORD_WINDOW_END, 0);
    return true;
}

static bool try_to_hold(struct weft_link_writer *writer, int lane)
{
    struct weft_outbound *link = writer->channel;
    return (uintptr_t)writer->cursor - link->submitted < link->network->traits.payload / 2 &&
           weft_hold_try(&link->hold, lane);
}

void weft_outbound_notify(struct weft_link_writer *writer, int lane, bool may_linger)
{
    struct weft_outbound *link = writer->channel;
    bool coalesces = link->network->traits.wants_coalescing;
    if (coalesces && may_linger && try_to_hold(writer, lane))
        return;
    /* A program that only sends makes no other call that would read the peer's answer. */
    if (weft_source_submit(&link->source) ||
        atomic_load_explicit(&link->moving, memory_order_relaxed)) {
        weft_port_poll(&link->network->ports[1 + lane]);
        weft_port_poll(&link->network->ports[WEFT_BASE_PORT]);
    }
    if (coalesces) {
        link->submitted = (uintptr_t)writer->cursor;
        weft_hold_begin_burst(&link->hold);
    }
}

/* ---- The last thread ---- */

bool weft_outbound_is_moving(struct weft_remote *remote, int lane)
{
    struct weft_outbound *link = outbound_of(remote, lane);
    return link && atomic_load_explicit(&link->moving, memory_order_relaxed);
}

void weft_outbound_free(struct weft_remote *remote, int lane)
{
    struct weft_outbound *link = outbound_of(remote, lane);
    if (!link)
        return;
    weft_windows_free(link->sending);
    free(swap_spare(link, nullptr));
    free(link);
}
