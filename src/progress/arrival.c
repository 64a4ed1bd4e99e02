#include "progress/arrival.h"

#include "progress/match.h"
#include "progress/peer.h"
#include "progress/route.h"

/* So that one busy link neither starves the others nor keeps a thread inside the guard. */
enum { RECORDS_IN_A_VISIT = 256, COPIES_IN_A_VISIT = 64 };

/* The lane's next visitor drains it, so its owner need not be disturbed. */
static void forward(struct weft_receive_half *half, struct weft_message *message)
{
    weft_stack_push(&half->guard.inbox, &message->task.item.entry);
    weft_lane_announce(weft_lane_number(half));
}

static void count_consumed(struct weft_inlet *inlet, unsigned kind)
{
    /* Release: pairs with has_caught_up(), which may then find the message in the home's inbox. */
    _Atomic uint64_t *count = &inlet->consumed[(kind & WEFT_DELEGATED) != 0];
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1,
                          memory_order_release);
}

WEFT_INLINE struct weft_receive_half *match_lane(struct weft_receive_half *half,
                                                 const struct weft_key *key, unsigned kind)
{
    bool stamped = kind & WEFT_STAMPED;
    if (weft_likely(stamped ? half->recent_guest == key->context : !half->scattered_slices))
        return half;
    return weft_route_message(half, *key, stamped);
}

/* The key came through this lane's inbox, behind the narrow messages that were forwarded here. */
static WEFT_COLD bool open_gate(struct weft_endpoint *self, struct weft_receive_half *half,
                                const struct weft_inlet *inlet, uint64_t number)
{
    weft_chain_for_each(link, half->gate_keys) {
        struct weft_message *key = weft_message_of_link(link);
        if (key->key.context == number && key->inlet->peer == inlet->peer) {
            weft_chain_remove(&half->gate_keys, link);
            weft_message_free(self, key);
            return true;
        }
    }
    return false;
}

/* Returns false if the record has to stay. */
static WEFT_NOINLINE bool obey(struct weft_endpoint *self, struct weft_receive_half *half,
                               struct weft_inlet *inlet, struct weft_envelope *envelope,
                               unsigned kind)
{
    if (kind == WEFT_GATE)
        return open_gate(self, half, inlet, envelope->key.context);
    if (kind == WEFT_GATE_KEY)
        forward(&weft_lanes[envelope->key.tag].receive,
                weft_message_copy(self, inlet, envelope, kind));
    else
        weft_transfer_continue(self, envelope, kind);
    return true;
}

static WEFT_NOINLINE void keep(struct weft_endpoint *self, struct weft_receive_half *half,
                               struct weft_receive_half *matching, struct weft_inlet *inlet,
                               struct weft_envelope *envelope, unsigned kind)
{
    struct weft_message *message = weft_message_copy(self, inlet, envelope, kind);
    if (matching == half)
        weft_match_message(self, &half->matcher, message);
    else
        forward(matching, message);
}

struct visit {
    int records, copies;
    bool delivered;
};

/* A message is cheapest where it lies. So a visit that has delivered something ends at the first
 * message that has no receive yet, which by the next visit it probably will. Returns false then. */
WEFT_INLINE bool read_message(struct weft_endpoint *self, struct weft_receive_half *half,
                              struct weft_inlet *inlet, struct weft_envelope *envelope,
                              unsigned kind, struct visit *visit)
{
    struct weft_receive_half *matching = match_lane(half, &envelope->key, kind);
    struct weft_request *receive = weft_likely(matching == half && !weft_kind_is_retraction(kind))
                                       ? weft_matcher_find_receive(&half->matcher, &envelope->key)
                                       : nullptr;
    if (weft_likely(receive && receive->task.role == WEFT_ROLE_RECEIVE)) {
        weft_matcher_remove_receive(&half->matcher, receive);
        weft_transfer_begin(self, receive, inlet, kind, &envelope->key,
                            weft_wire_body(envelope, kind, envelope->bytes), envelope->bytes);
        visit->delivered = true;
    } else if (visit->delivered || visit->copies++ == COPIES_IN_A_VISIT) {
        return false;
    } else {
        keep(self, half, matching, inlet, envelope, kind);
    }
    if (kind & WEFT_STAMPED)
        count_consumed(inlet, kind);
    return true;
}

/* Returns false if the record has to stay. The usual kinds each get code of their own. */
WEFT_INLINE bool read_record(struct weft_endpoint *self, struct weft_receive_half *half,
                             struct weft_inlet *inlet, struct weft_envelope *envelope,
                             unsigned kind, struct visit *visit)
{
    if (weft_likely(kind == WEFT_EAGER))
        return read_message(self, half, inlet, envelope, WEFT_EAGER, visit);
    if (weft_likely(kind == (WEFT_EAGER | WEFT_STAMPED)))
        return read_message(self, half, inlet, envelope, WEFT_EAGER | WEFT_STAMPED, visit);
    return weft_kind_is_message(kind) ? read_message(self, half, inlet, envelope, kind, visit)
                                      : obey(self, half, inlet, envelope, kind);
}

static WEFT_NOINLINE bool read_inlet(struct weft_endpoint *self, struct weft_receive_half *half,
                                     struct weft_inlet *inlet)
{
    struct visit visit = {};
    char *record = weft_link_position(&inlet->reader);
    for (uint32_t head; visit.records < RECORDS_IN_A_VISIT && (head = weft_link_head(record));) {
        unsigned kind = weft_record_kind(head);
        if (weft_unlikely(kind == WEFT_RECORD_WINDOW_END)) {
            inlet->reader.transport->advance(&inlet->reader);
            record = weft_link_position(&inlet->reader);
            visit.records++;
            continue;
        }
        if (!read_record(self, half, inlet, (struct weft_envelope *)record, kind, &visit))
            break;
        if (weft_likely(visit.records++ > 0))
            weft_link_read_ahead(record, head);
        record = weft_link_consume(&inlet->reader, record, head);
        /* To look at the next head would cost a cache miss before the caller hears the news. */
        if (weft_unlikely(!half->matcher.posted) && visit.delivered)
            break;
    }
    if (visit.delivered)
        half->last_to_deliver = inlet;
    return visit.records > 0;
}

bool weft_arrivals_read(struct weft_endpoint *self, struct weft_lane *lane)
{
    bool any = false;
    for (struct weft_inlet *inlet = weft_lane_inlets(lane); inlet; inlet = inlet->next)
        any |= weft_link_seems_ready(&inlet->reader) && read_inlet(self, &lane->receive, inlet);
    return any;
}

WEFT_LINK_INLINE bool weft_arrival_take(struct weft_lane *lane, struct weft_key wanted,
                                        const struct weft_buffer *buffer,
                                        struct weft_outcome *outcome)
{
    struct weft_inlet *inlet = lane->receive.last_to_deliver;
    /* Among several senders, this would favour one. */
    if (!inlet || (wanted.source == WEFT_ANY_SOURCE && weft_lane_inlets(lane)->next))
        return false;
    struct weft_envelope *envelope = (struct weft_envelope *)weft_link_position(&inlet->reader);
    uint32_t head = weft_link_head(envelope);
    if (weft_record_kind(head) != WEFT_EAGER || !weft_key_accepts(&wanted, &envelope->key) ||
        envelope->bytes > buffer->bytes)
        return false;
    weft_link_read_ahead((char *)envelope, head);
    *outcome = (struct weft_outcome){
        .source = envelope->key.source, .tag = envelope->key.tag, .bytes = envelope->bytes};
    weft_buffer_declare(buffer, WEFT_WRITES, nullptr);
    weft_wire_unpack(buffer, 0, weft_wire_body(envelope, WEFT_EAGER, outcome->bytes),
                     outcome->bytes);
    weft_link_consume(&inlet->reader, (char *)envelope, head);
    return true;
}
