/* Which lane matches each tag of a context.
 *
 * The route word has a bit for each slice of tags that is matched on the slice's own lane and not
 * at home. A slice moves, with its receives and messages, only inside both lanes' receive guards
 * and after both inboxes are drained. So inside either guard its place is fixed, and whatever is in
 * an inbox belongs to that lane. A thread that posts from outside pins the word while it pushes,
 * and leaves it DIRTY; a move clears DIRTY, drains, and succeeds only if neither has come back.
 *
 * The first MPI_ANY_TAG sets ORDERED, which sends every later request home. There they are parked
 * while the context is GATHERING its slices. It is then SEQUENCED (see sequence.c), until enough
 * receives in a row have named their tags. */
#pragma once

#include "progress/context.h"

constexpr uint64_t WEFT_ROUTE_SLICES = (UINT64_C(1) << WEFT_SLICES) - 1;
constexpr uint64_t WEFT_ROUTE_ORDERED = UINT64_C(1) << WEFT_SLICES;

WEFT_INLINE uint64_t weft_route(const struct weft_context *context)
{
    /* Relaxed: it is checked again inside a guard, or by a pin. */
    return atomic_load_explicit(&context->route, memory_order_relaxed);
}

WEFT_INLINE bool weft_route_is_spreading(const struct weft_context *context)
{
    /* Relaxed: a hint. */
    return atomic_load_explicit(&context->spreading, memory_order_relaxed);
}

/* The lane to which a request goes. */
WEFT_INLINE struct weft_lane *weft_route_lane(const struct weft_context *context, uint64_t route,
                                              int tag)
{
    if (!(route & WEFT_ROUTE_SLICES) || route & WEFT_ROUTE_ORDERED || tag == WEFT_ANY_TAG)
        return context->home;
    unsigned slice = weft_slice_of(tag);
    return route >> slice & 1 ? &weft_lanes[weft_lane_of_slice(context->key.context, slice)]
                              : context->home;
}

/* The lanes on which something may come that a request depends on. */
WEFT_INLINE uint64_t weft_route_sources(const struct weft_context *context, int tag)
{
    uint64_t id = context->key.context, home = weft_lane_bit(weft_home_of(id));
    if (!weft_route_is_spreading(context))
        return home;
    if (tag == WEFT_ANY_TAG || weft_route(context) & WEFT_ROUTE_ORDERED)
        return WEFT_ALL_LANES;
    return home | weft_lane_bit(weft_lane_of_slice(id, weft_slice_of(tag)));
}

/* Enters the receive guard of the lane that matches `tag`; null if another thread is inside. */
struct weft_receive_half *weft_route_enter(struct weft_endpoint *self, struct weft_context *context,
                                           int tag);

/* Posts a request to that lane's inbox. */
void weft_route_post(struct weft_endpoint *self, struct weft_context *context,
                     struct weft_request *request);

/* Inside the guard that a request was routed to: whether it must be parked. */
bool weft_route_holds_back(struct weft_context *context, struct weft_receive_half *half, int tag);

/* Inside the guard of the record's arrival lane: the lane that matches the message. */
struct weft_receive_half *weft_route_message(struct weft_receive_half *arrival, struct weft_key key,
                                             bool stamped);

/* Inside the home's guard. Brings the context's slices home; false if some could not come yet. */
bool weft_route_gather(struct weft_endpoint *self, struct weft_context *context);

/* Inside the home's guard. True if the context now routes as if it did not exist. */
bool weft_route_reset(struct weft_endpoint *self, struct weft_context *context);
