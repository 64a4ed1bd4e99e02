#include "progress/outlet.h"

#include "launch/peer_order.h"

bool weft_outlet_make_room(struct weft_outlet *outlet, size_t span)
{
    if (!outlet->writer.channel)
        outlet->transport->connect(&outlet->writer, outlet->process, (int)outlet->lane);
    return weft_link_has_room(&outlet->writer, span) ||
           outlet->transport->refill(&outlet->writer, span);
}

/* A message that is too large for one record, or that the receiver has no room for, is offered. */
static unsigned kind_to_send(const struct weft_outlet *outlet, const struct weft_request *request)
{
    unsigned kind = request->task.kind;
    if (weft_kind_is_message(kind) && !weft_kind_is_retraction(kind) &&
        (request->buffer.bytes > outlet->largest_payload ||
         (outlet->writer.channel && weft_outlet_is_throttled(outlet))))
        return (kind & ~(unsigned)WEFT_KIND_MASK) | WEFT_OFFER;
    return kind;
}

/* The reader copies one fragment while the next is written, so a message should have several. */
static size_t fragment_bytes(const struct weft_outlet *outlet, size_t message_bytes)
{
    enum { FRAGMENTS = 8 };
    size_t share = weft_round_up(message_bytes / FRAGMENTS, WEFT_PAYLOAD_STEP);
    return weft_min(weft_max(share, outlet->transport->least_fragment), outlet->largest_payload);
}

/* Sends the next record of the oldest request in the backlog; false if there is no room. */
static bool send_record(struct weft_outlet *outlet)
{
    struct weft_request *request = weft_request_of_link(outlet->backlog);
    struct weft_terms *terms = &request->terms;
    unsigned kind = kind_to_send(outlet, request), plain = kind & WEFT_KIND_MASK;
    size_t offset = 0, payload = 0;
    if (plain <= WEFT_SYNCHRONOUS) {
        payload = request->buffer.bytes;
    } else if (plain == WEFT_FRAGMENT) {
        offset = terms->place;
        payload = weft_min(terms->bytes - offset, fragment_bytes(outlet, terms->bytes));
    }
    if (!weft_outlet_make_room(outlet, weft_wire_span(kind, payload))) {
        outlet->transport->page(outlet->process, false);
        return false;
    }

    bool asks = plain == WEFT_SYNCHRONOUS || plain == WEFT_OFFER;
    if (asks)
        *terms = (struct weft_terms){.send = (uintptr_t)request,
                                     .incarnation = (uint32_t)request->incarnation,
                                     .checksum = request->check.checksum,
                                     .place = outlet->transport->place_of(&request->buffer),
                                     .bytes = request->buffer.bytes};
    else if (plain == WEFT_WITH_TERMS)
        *terms = weft_terms_unanswered(payload, request->check.checksum);
    struct weft_envelope *envelope;
    char *body =
        weft_outlet_begin(outlet, &envelope, kind, request->entry.key, request->stamp, payload);
    memcpy(body, terms, weft_terms_bytes(kind));
    weft_tsan_begin_copy();
    if (payload)
        weft_wire_pack(&outlet->copier, body + weft_terms_bytes(kind), &request->buffer, offset,
                       payload);
    weft_tsan_end_copy();

    bool more = plain == WEFT_FRAGMENT && (terms->place += payload) < terms->bytes;
    if (!more)
        weft_chain_remove(&outlet->backlog, &request->link);
    /* The answer hands the request to whichever thread reads it, by way of the other process. */
    weft_tsan_release_to_peers(request);
    weft_outlet_commit(outlet, envelope, kind, payload, plain == WEFT_OFFER);
    bool handed_over = asks || plain == WEFT_PROCEED;
    if (handed_over || plain == WEFT_RETRACTION)
        outlet->transport->page(outlet->process, false);
    if (handed_over || more)
        return true;
    if (request->task.role == WEFT_ROLE_NOTICE)
        weft_request_release(request);
    else
        weft_request_finish(request);
    return true;
}

static void announce(unsigned lane)
{
    weft_lane_announce(lane);
    weft_pager_call(weft_shared.doorway.pager, false);
}

static bool send_backlog(struct weft_outlet *outlet)
{
    bool any = false;
    while (outlet->backlog && send_record(outlet))
        any = true;
    /* The reader may have made room again before it could see that the link was full. */
    if (any && outlet->backlog)
        announce(outlet->lane);
    return any;
}

/* Relaxed: the mask tells pollers where to enter, and the guard does the rest. */
static void call_pollers(const struct weft_send_half *half)
{
    atomic_fetch_or_explicit(&weft_shared.backlogged, weft_lane_bit(half->lane),
                             memory_order_relaxed);
    announce(half->lane);
}

static void dismiss_pollers(const struct weft_send_half *half)
{
    if (!half->backlogged)
        atomic_fetch_and_explicit(&weft_shared.backlogged, ~weft_lane_bit(half->lane),
                                  memory_order_relaxed);
}

void weft_outlets_defer(struct weft_guard *guard)
{
    call_pollers(weft_container_of(guard, struct weft_send_half, guard));
}

void weft_outlet_queue(struct weft_request *request)
{
    struct weft_outlet *outlet = request->outlet;
    if ((request->task.kind & (WEFT_STAMPED | WEFT_DELEGATED)) == WEFT_STAMPED)
        weft_outlet_tally(outlet);
    bool was_backlogged = outlet->backlog;
    weft_chain_append(&outlet->backlog, &request->link);
    send_backlog(outlet);
    struct weft_send_half *half = &weft_lanes[outlet->lane].send;
    if (outlet->backlog && !was_backlogged) {
        weft_chain_append(&half->backlogged, &outlet->link);
        call_pollers(half);
    } else if (!outlet->backlog && was_backlogged) {
        weft_chain_remove(&half->backlogged, &outlet->link);
        dismiss_pollers(half);
    }
}

bool weft_outlets_flush(struct weft_send_half *half)
{
    bool any = false;
    weft_chain_for_each(link, half->backlogged) {
        struct weft_outlet *outlet = weft_container_of(link, struct weft_outlet, link);
        any |= send_backlog(outlet);
        if (!outlet->backlog)
            weft_chain_remove(&half->backlogged, link);
    }
    dismiss_pollers(half);
    return any;
}

void weft_outlet_post(struct weft_endpoint *self, struct weft_request *request)
{
    struct weft_outlet *outlet = request->outlet;
    if (request->task.kind & WEFT_STAMPED) {
        request->task.kind |= WEFT_DELEGATED;
        /* Relaxed: the push publishes it. */
        atomic_fetch_add_explicit(&outlet->tally->counts[1], 1, memory_order_relaxed);
    }
    struct weft_guard *guard = &weft_lanes[outlet->lane].send.guard;
    weft_race_window();
    weft_stack_push(&guard->inbox, &request->task.item.entry);
    weft_guard_nudge(self, guard);
}

void weft_outlet_submit(struct weft_endpoint *self, struct weft_request *request)
{
    struct weft_guard *guard = &weft_lanes[request->outlet->lane].send.guard;
    if (!weft_guard_enter(self, guard)) {
        weft_outlet_post(self, request);
        return;
    }
    weft_outlet_queue(request);
    weft_guard_leave(self, guard);
}

void weft_outlet_handle(struct weft_endpoint *, struct weft_guard *, struct weft_item *item)
{
    weft_outlet_queue((struct weft_request *)item);
}
