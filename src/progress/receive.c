/* Starting receives and probes, and cancelling them. */
#include "progress/arrival.h"
#include "progress/match.h"
#include "progress/poll.h"
#include "progress/retraction.h"
#include "progress/route.h"
#include "progress/routine.h"

/* How often a probe that may not wait polls and looks again, while records keep coming. */
enum { PROBE_ROUNDS = 8 };

WEFT_INLINE struct weft_key key_of(const struct weft_context *context, int source, int tag)
{
    return (struct weft_key){.context = context->key.context, .source = source, .tag = tag};
}

static WEFT_NOINLINE void start(struct weft_endpoint *self, struct weft_context *context,
                                struct weft_request *request)
{
    request->context = context;
    struct weft_receive_half *half = weft_route_enter(self, context, request->entry.key.tag);
    if (!half) {
        /* Once it is posted, the request may complete and the program destroy the context. */
        weft_table_enter();
        weft_route_post(self, context, request);
        weft_table_leave();
        return;
    }
    weft_match_request(self, half, request);
    weft_guard_leave(self, &half->guard);
}

/* Inside the home's guard, for a context that is not spreading. */
WEFT_INLINE bool is_usual_at_home(const struct weft_context *context, int tag)
{
    uint64_t route = weft_route(context);
    if (weft_unlikely(route & WEFT_ROUTE_ORDERED))
        return context->ordering == WEFT_SEQUENCED;
    return tag != WEFT_ANY_TAG;
}

/* Inside the lane's guard: whether the request belongs there, with nothing to move or hold back. */
WEFT_INLINE bool is_usual(const struct weft_context *context, const struct weft_lane *lane,
                          uint64_t route, int tag)
{
    if (weft_route(context) != route)
        return false;
    return lane != context->home ||
           (!weft_route_is_spreading(context) && is_usual_at_home(context, tag));
}

WEFT_INLINE struct weft_request *receive(struct weft_routine *routine, struct weft_context *context,
                                         const struct weft_buffer *buffer, int source, int tag)
{
    struct weft_endpoint *self = weft_self();
    struct weft_request *request =
        weft_request_new(self, WEFT_ROLE_RECEIVE, key_of(context, source, tag), buffer);
    weft_request_assign(request, routine);
    weft_request_poll_at(request, weft_route_sources(context, tag));

    uint64_t route = weft_route(context);
    struct weft_lane *lane = weft_route_lane(context, route, tag);
    if (weft_likely(weft_guard_enter_as_owner(self, &lane->receive.guard))) {
        bool usual = is_usual(context, lane, route, tag);
        if (weft_likely(usual))
            weft_match_post(self, &lane->receive.matcher, request);
        weft_guard_leave_as_owner(self, &lane->receive.guard);
        if (weft_likely(usual))
            return request;
    }
    start(self, context, request);
    return request;
}

/* The buffer comes in registers, so that the quick try need not store it. */
static WEFT_NOINLINE struct weft_request *start_any(struct weft_context *context, void *base,
                                                    size_t bytes, struct weft_layout *layout,
                                                    int source, int tag)
{
    return receive(nullptr, context, &(struct weft_buffer){base, bytes, layout}, source, tag);
}

/* Enters the home's guard as its owner, if all of the context's traffic is matched there, and no
 * message is waiting. Null otherwise. A thread that made it spread would have ended the ownership.
 */
WEFT_INLINE struct weft_receive_half *enter_quiet_home(struct weft_endpoint *self,
                                                       struct weft_context *context, int tag)
{
    struct weft_lane *home = context->home;
    if (weft_unlikely(!self || weft_route_is_spreading(context)) ||
        !weft_guard_enter_as_owner(self, &home->receive.guard))
        return nullptr;
    if (weft_likely(!home->receive.matcher.waiting && is_usual_at_home(context, tag)))
        return &home->receive;
    weft_guard_leave_as_owner(self, &home->receive.guard);
    return nullptr;
}

/* First a quick try, which calls no function on its way to success. */
WEFT_LINK_INLINE struct weft_request *weft_receive_start(struct weft_context *context,
                                                         const struct weft_buffer *buffer,
                                                         int source, int tag)
{
    struct weft_endpoint *self = weft_thread_endpoint;
    struct weft_receive_half *home = weft_likely(!buffer->layout && self && self->requests.spare)
                                         ? enter_quiet_home(self, context, tag)
                                         : nullptr;
    if (weft_unlikely(!home))
        return start_any(context, buffer->base, buffer->bytes, buffer->layout, source, tag);
    struct weft_request *request =
        weft_request_new(self, WEFT_ROLE_RECEIVE, key_of(context, source, tag), buffer);
    weft_request_poll_at(request, weft_lane_bit(weft_home_of(context->key.context)));
    weft_matcher_add_receive(&home->matcher, request);
    weft_guard_leave_as_owner(self, &home->guard);
    return request;
}

WEFT_LINK_INLINE bool weft_receive_at_once(struct weft_context *context,
                                           const struct weft_buffer *buffer, int source, int tag,
                                           struct weft_outcome *outcome)
{
    struct weft_endpoint *self = weft_thread_endpoint;
    struct weft_receive_half *home =
        buffer->layout ? nullptr : enter_quiet_home(self, context, tag);
    if (!home)
        return false;
    bool received = !home->matcher.posted && weft_poll_may_be_skipped(self) &&
                    weft_arrival_take(context->home, key_of(context, source, tag), buffer, outcome);
    if (received)
        weft_poll_count_visit(self, weft_lane_number(home));
    weft_guard_leave_as_owner(self, &home->guard);
    return received;
}

struct weft_request *weft_receive_start_for(struct weft_routine *routine,
                                            struct weft_context *context,
                                            const struct weft_buffer *buffer, int source, int tag)
{
    return receive(routine, context, buffer, source, tag);
}

void weft_request_cancel(struct weft_request *request)
{
    if (weft_request_done(request))
        return;
    struct weft_endpoint *self = weft_self();
    if (request->task.role == WEFT_ROLE_SEND)
        weft_retraction_send(self, request);
    if (request->task.role != WEFT_ROLE_RECEIVE)
        return;
    struct weft_key key = request->entry.key;
    struct weft_request *errand = weft_errand_new(self, WEFT_ROLE_CANCEL, key);
    errand->target = request;
    errand->target_incarnation = request->incarnation;

    weft_table_enter();
    struct weft_context *context = weft_context_find(key.context);
    if (context) {
        weft_route_post(self, context, errand);
    } else {
        struct weft_guard *home = &weft_lanes[weft_home_of(key.context)].receive.guard;
        weft_stack_push(&home->inbox, &errand->task.item.entry);
        weft_guard_nudge(self, home);
    }
    weft_table_leave();
}

static bool look(struct weft_endpoint *self, struct weft_context *context, struct weft_key wanted,
                 struct weft_outcome *outcome, struct weft_message **taken)
{
    struct weft_receive_half *half = weft_route_enter(self, context, wanted.tag);
    if (!half)
        return false;
    struct weft_message *message = weft_route_holds_back(context, half, wanted.tag)
                                       ? nullptr
                                       : weft_matcher_find_message(self, &half->matcher, &wanted);
    if (message)
        weft_message_describe(message, outcome);
    if (message && taken) {
        weft_matcher_remove_message(self, &half->matcher, message);
        *taken = message;
    }
    weft_guard_leave(self, &half->guard);
    return message;
}

bool weft_probe_try(struct weft_context *context, int source, int tag, struct weft_outcome *outcome,
                    struct weft_message **taken)
{
    struct weft_endpoint *self = weft_self();
    for (int round = 0; round < PROBE_ROUNDS; round++) {
        if (look(self, context, key_of(context, source, tag), outcome, taken))
            return true;
        if (!weft_poll_for_test(self, weft_route_sources(context, tag)))
            break;
    }
    return false;
}

void weft_probe_wait(struct weft_context *context, int source, int tag,
                     struct weft_outcome *outcome, struct weft_message **taken)
{
    struct weft_endpoint *self = weft_self();
    struct weft_request *probe =
        weft_request_new(self, taken ? WEFT_ROLE_TAKING_PROBE : WEFT_ROLE_PROBE,
                         key_of(context, source, tag), &(struct weft_buffer){});
    weft_request_poll_at(probe, weft_route_sources(context, tag));
    start(self, context, probe);
    if (!weft_request_done(probe))
        weft_request_wait(probe);
    *outcome = probe->outcome;
    if (taken)
        *taken = probe->message;
    weft_request_release(probe);
}

struct weft_request *weft_message_receive(struct weft_message *message,
                                          const struct weft_buffer *buffer)
{
    struct weft_endpoint *self = weft_self();
    struct weft_request *request = weft_request_new(self, WEFT_ROLE_NONE, message->key, buffer);
    weft_transfer_from_message(self, request, message);
    return request;
}
