/* Putting records on a link, or in its backlog while the link is full. A request's `task.kind`
 * says which record it still has to send, and its `outlet` where. */
#pragma once

#include "progress/lane.h"
#include "progress/peer.h"

/* Begins a record for which there is room, and returns where its body goes. */
WEFT_INLINE char *weft_outlet_begin(struct weft_outlet *outlet, struct weft_envelope **envelope,
                                    unsigned kind, struct weft_key key, uint64_t stamp,
                                    size_t payload)
{
    *envelope = weft_link_begin(&outlet->writer, weft_wire_span(kind, payload));
    (*envelope)->bytes = (uint32_t)payload;
    (*envelope)->key = key;
    if (kind & WEFT_STAMPED)
        memcpy(*envelope + 1, &stamp, sizeof stamp);
    return weft_wire_body(*envelope, kind, payload);
}

WEFT_INLINE void weft_outlet_commit(struct weft_outlet *outlet, struct weft_envelope *envelope,
                                    unsigned kind, size_t payload, bool may_linger)
{
    weft_link_commit(envelope, kind, weft_wire_span(kind, payload));
    if (weft_bell_is_armed(outlet->writer.bell, weft_lane_bit(outlet->lane)))
        outlet->transport->notify(&outlet->writer, (int)outlet->lane, may_linger);
}

/* Once the link is connected. */
WEFT_INLINE bool weft_outlet_is_throttled(const struct weft_outlet *outlet)
{
    /* Relaxed: a hint. */
    return atomic_load_explicit(outlet->writer.throttle, memory_order_relaxed);
}

/* Inside the guard, for a stamped message. */
WEFT_INLINE void weft_outlet_tally(struct weft_outlet *outlet)
{
    /* Relaxed: whatever orders a later send after this one publishes the count. */
    _Atomic uint64_t *count = &outlet->tally->counts[0];
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

/* These two inside the send guard. */
bool weft_outlet_make_room(struct weft_outlet *outlet, size_t span);
void weft_outlet_queue(struct weft_request *request);

/* These two outside it. The second is for a thread that has just failed to enter. */
void weft_outlet_submit(struct weft_endpoint *self, struct weft_request *request);
void weft_outlet_post(struct weft_endpoint *self, struct weft_request *request);

weft_guard_handler weft_outlet_handle;
weft_guard_deferrer weft_outlets_defer;

/* Inside the send guard. Returns whether any record left. */
bool weft_outlets_flush(struct weft_send_half *half);
