#include "transports/net/control.h"

#include "transports/net/link.h"
#include "transports/net/remote.h"

constexpr int64_t PAGE_INTERVAL = 30 * WEFT_MICROSECOND;

/* ---- Inside the base port. Each returns false if the route has no room. ---- */

static bool send_statuses(struct weft_control *control, struct weft_route *route)
{
    weft_for_each_bit(lane, atomic_load_explicit(&control->statuses, memory_order_relaxed)) {
        struct weft_packet *packet = weft_packet_begin(route, WEFT_PACKET_STATUS, (int)lane, 0);
        if (!packet)
            return false;
        /* Acquire: pairs with weft_control_report(). */
        atomic_fetch_and_explicit(&control->statuses, ~(UINT64_C(1) << lane), memory_order_acquire);
        weft_inbound_describe(weft_container_of(control, struct weft_remote, control), packet);
        weft_packet_send(route, 0, false);
    }
    return true;
}

static bool send_page(struct weft_control *control, struct weft_route *route)
{
    if (!atomic_load_explicit(&control->page, memory_order_relaxed))
        return true;
    if (!weft_packet_begin(route, WEFT_PACKET_PAGE, 0, 0))
        return false;
    atomic_store_explicit(&control->page, false, memory_order_relaxed);
    weft_packet_send(route, 0, true);
    return true;
}

static bool send_query(struct weft_control *control, struct weft_route *route)
{
    uint64_t ticket = atomic_load_explicit(&control->drawn, memory_order_relaxed);
    if (ticket == control->asked)
        return true;
    if (!weft_packet_begin(route, WEFT_PACKET_QUERY, 0, ticket))
        return false;
    control->asked = ticket;
    weft_packet_send(route, 0, true);
    return true;
}

static bool send_tallies(struct weft_control *control, struct weft_route *route)
{
    if (!control->answer_owed)
        return true;
    struct weft_packet *packet =
        weft_packet_begin(route, WEFT_PACKET_TALLIES, 0, control->answer_owed);
    if (!packet)
        return false;
    control->answer_owed = 0;
    /* The counts that matter came before a message that the peer had when it asked. */
    weft_tallies_read(control->tallies, (uint64_t (*)[2])packet->body);
    weft_packet_send(route, sizeof control->their_counts, false);
    return true;
}

static bool send_what_is_owed(struct weft_source *source, struct weft_route *route)
{
    struct weft_control *control = weft_container_of(source, struct weft_control, source);
    return send_statuses(control, route) && send_page(control, route) &&
           send_query(control, route) && send_tallies(control, route);
}

void weft_control_take_query(struct weft_control *control, const struct weft_packet *packet)
{
    control->answer_owed = packet->number;
    weft_source_submit(&control->source);
}

void weft_control_take_tallies(struct weft_control *control, const struct weft_packet *packet)
{
    const uint64_t (*counts)[2] = (const uint64_t (*)[2])packet->body;
    /* Relaxed: `answered` publishes them, and counts that are later still do no harm. */
    for (int lane = 0; lane < WEFT_LANES; lane++)
        for (int way = 0; way < 2; way++)
            atomic_store_explicit(&control->their_counts[lane][way], counts[lane][way],
                                  memory_order_relaxed);
    /* Release: pairs with weft_control_read_tallies(). */
    atomic_store_explicit(&control->answered, packet->number, memory_order_release);
    weft_network_call(UINT64_MAX);
}

/* ---- From any thread ---- */

void weft_control_init(struct weft_control *control, struct weft_route *route)
{
    weft_source_init(&control->source, send_what_is_owed, route);
}

void weft_control_report(struct weft_control *control, int lane)
{
    /* Release: pairs with send_statuses(). */
    atomic_fetch_or_explicit(&control->statuses, UINT64_C(1) << lane, memory_order_release);
    weft_source_submit(&control->source);
}

struct weft_tally *weft_control_tallies_to(int process)
{
    return weft_remote(process)->control.tallies;
}

bool weft_control_read_tallies(int process, uint64_t *ticket, uint64_t counts[WEFT_LANES][2])
{
    struct weft_control *control = &weft_remote(process)->control;
    if (!*ticket) {
        *ticket = atomic_fetch_add_explicit(&control->drawn, 1, memory_order_relaxed) + 1;
        weft_source_submit(&control->source);
    }
    /* Acquire: pairs with weft_control_take_tallies(). */
    if (atomic_load_explicit(&control->answered, memory_order_acquire) < *ticket)
        return false;
    for (int lane = 0; lane < WEFT_LANES; lane++)
        for (int way = 0; way < 2; way++)
            counts[lane][way] =
                atomic_load_explicit(&control->their_counts[lane][way], memory_order_relaxed);
    return true;
}

/* Any packet pages the peer, though not urgently. A wait pages once for each of its requests. */
void weft_control_page(int process, bool urgent)
{
    struct weft_remote *remote = weft_remote(process);
    if (!urgent || !remote->base.port->network->traits.tells_urgent)
        return;
    struct weft_control *control = &remote->control;
    int64_t now = weft_nanoseconds();
    if (now - atomic_load_explicit(&control->page_time, memory_order_relaxed) < PAGE_INTERVAL)
        return;
    atomic_store_explicit(&control->page_time, now, memory_order_relaxed);
    atomic_store_explicit(&control->page, true, memory_order_relaxed);
    weft_source_submit(&control->source);
}
