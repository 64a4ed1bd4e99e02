/* The protocol is in route.h. Every change to a route word is sequentially consistent, which orders
 * it against the pushes and takes of the inboxes. */
#include "progress/route.h"

#include <sched.h>

constexpr uint64_t DIRTY = WEFT_ROUTE_ORDERED << 1;
constexpr uint64_t PIN = WEFT_ROUTE_ORDERED << 2;
constexpr uint64_t PINS = ~(PIN - 1);

enum { FIRST_EXACT_PATIENCE = 64 };

/* ---- Posting from outside ---- */

static uint64_t pin(struct weft_context *context, uint64_t flags)
{
    uint64_t route = weft_route(context);
    for (;;) {
        if ((route & PINS) == PINS) {
            sched_yield(); /* over a thousand threads are stopped within a few instructions */
            route = weft_route(context);
        } else if (atomic_compare_exchange_weak(&context->route, &route, (route | flags) + PIN)) {
            return route | flags;
        }
    }
}

void weft_route_post(struct weft_endpoint *self, struct weft_context *context,
                     struct weft_request *request)
{
    int tag = request->entry.key.tag;
    bool orders = tag == WEFT_ANY_TAG && request->task.role != WEFT_ROLE_CANCEL;
    uint64_t route = pin(context, orders ? WEFT_ROUTE_ORDERED : 0);
    struct weft_guard *guard = &weft_route_lane(context, route, tag)->receive.guard;
    weft_race_window();
    weft_stack_push(&guard->inbox, &request->task.item.entry);
    weft_race_window();
    while (!atomic_compare_exchange_weak(&context->route, &route, (route | DIRTY) - PIN))
        continue;
    weft_guard_nudge(self, guard);
}

/* ---- Changing the route ---- */

static void begin_change(struct weft_context *context)
{
    atomic_fetch_and(&context->route, ~DIRTY);
    weft_race_window();
}

/* Flips bits, unless a request was routed since begin_change(). */
static bool commit_change(struct weft_context *context, uint64_t bits, uint64_t obstacles)
{
    weft_race_window();
    uint64_t route = atomic_load(&context->route);
    return !(route & (PINS | DIRTY | obstacles)) &&
           atomic_compare_exchange_strong(&context->route, &route, route ^ bits);
}

/* Inside the home's guard. */
static bool move_slice(struct weft_endpoint *self, struct weft_context *context, unsigned slice,
                       bool outwards)
{
    uint64_t id = context->key.context;
    struct weft_receive_half *home = &context->home->receive;
    struct weft_receive_half *away = &weft_lanes[weft_lane_of_slice(id, slice)].receive;
    if (!weft_guard_enter(self, &away->guard))
        return false;
    begin_change(context);
    weft_guard_drain(self, &home->guard);
    weft_guard_drain(self, &away->guard);
    bool moved = commit_change(context, UINT64_C(1) << slice, outwards ? WEFT_ROUTE_ORDERED : 0);
    if (moved && outwards) {
        weft_matcher_move_slice(self, &home->matcher, &away->matcher, id, slice);
        home->scattered_slices++;
        away->guest_slices++;
        context->shuffled = true;
    } else if (moved) {
        weft_matcher_move_slice(self, &away->matcher, &home->matcher, id, slice);
        home->scattered_slices--;
        away->guest_slices--;
        away->recent_guest = WEFT_NO_CONTEXT;
    }
    weft_guard_leave(self, &away->guard);
    return moved;
}

static bool is_at_home(uint64_t route, int tag)
{
    return !(route >> weft_slice_of(tag) & 1);
}

/* Inside the home's guard. */
static bool end_ordering(struct weft_endpoint *self, struct weft_context *context)
{
    struct weft_receive_half *home = &context->home->receive;
    begin_change(context);
    weft_guard_drain(self, &home->guard);
    if (context->ordering != WEFT_SEQUENCED || context->staged ||
        weft_matcher_awaits_any_tag(&home->matcher, context->key.context) ||
        !commit_change(context, WEFT_ROUTE_ORDERED, 0))
        return false;
    context->ordering = WEFT_UNORDERED;
    return true;
}

/* Inside the home's guard, for a request that names its tag. Each try to end the ordering doubles
 * the wait for the next, so a program that mixes both kinds of receive settles down. */
static void try_to_spread(struct weft_endpoint *self, struct weft_context *context, int tag)
{
    uint64_t route = weft_route(context);
    if (!(route & WEFT_ROUTE_ORDERED)) {
        if (is_at_home(route, tag))
            move_slice(self, context, weft_slice_of(tag), true);
    } else if (++context->exact_receives > context->exact_patience + FIRST_EXACT_PATIENCE) {
        context->exact_patience = 2 * context->exact_receives;
        context->exact_receives = 0;
        end_ordering(self, context);
    }
}

struct weft_receive_half *weft_route_enter(struct weft_endpoint *self, struct weft_context *context,
                                           int tag)
{
    for (;;) {
        struct weft_lane *lane = weft_route_lane(context, weft_route(context), tag);
        if (!weft_guard_enter(self, &lane->receive.guard))
            return nullptr;
        if (lane == context->home && tag != WEFT_ANY_TAG && weft_route_is_spreading(context))
            try_to_spread(self, context, tag);
        if (lane == weft_route_lane(context, weft_route(context), tag))
            return &lane->receive;
        weft_guard_leave(self, &lane->receive.guard);
    }
}

bool weft_route_holds_back(struct weft_context *context, struct weft_receive_half *half, int tag)
{
    if (half != &context->home->receive)
        return false;
    if (tag == WEFT_ANY_TAG)
        context->exact_receives = 0;
    if (context->ordering == WEFT_UNORDERED &&
        (tag == WEFT_ANY_TAG || weft_route(context) & WEFT_ROUTE_ORDERED)) {
        atomic_fetch_or(&context->route, WEFT_ROUTE_ORDERED);
        context->ordering = WEFT_GATHERING;
        weft_chain_append(&half->gathering, &context->gathering);
        weft_lane_update_chores(half);
    }
    return context->ordering == WEFT_GATHERING;
}

bool weft_route_gather(struct weft_endpoint *self, struct weft_context *context)
{
    weft_for_each_bit(slice, weft_route(context) & WEFT_ROUTE_SLICES)
        move_slice(self, context, (unsigned)slice, false);
    return !(weft_route(context) & WEFT_ROUTE_SLICES);
}

bool weft_route_reset(struct weft_endpoint *self, struct weft_context *context)
{
    return weft_route_gather(self, context) &&
           (!(weft_route(context) & WEFT_ROUTE_ORDERED) || end_ordering(self, context));
}

/* ---- Messages. One that is not at home is on the lane of its slice. ---- */

static bool is_guest(struct weft_receive_half *half, struct weft_key key)
{
    if (!half->guest_slices)
        return false;
    weft_table_enter();
    const struct weft_context *context = weft_context_find(key.context);
    bool guest = context && !is_at_home(weft_route(context), key.tag);
    weft_table_leave();
    if (guest)
        half->recent_guest = key.context;
    return guest;
}

struct weft_receive_half *weft_route_message(struct weft_receive_half *arrival, struct weft_key key,
                                             bool stamped)
{
    if (stamped)
        return is_guest(arrival, key) ? arrival : &weft_lanes[weft_home_of(key.context)].receive;
    if (key.context & WEFT_CONTEXT_INTERNAL)
        return arrival;
    const struct weft_context *context = weft_context_find_at_home(arrival, key.context);
    if (!context || is_at_home(weft_route(context), key.tag))
        return arrival;
    return &weft_lanes[weft_lane_of_slice(key.context, weft_slice_of(key.tag))].receive;
}
