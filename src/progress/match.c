#include "progress/match.h"

#include "progress/peer.h"
#include "progress/retraction.h"
#include "progress/route.h"
#include "progress/sequence.h"

/* Returns whether the request has taken the message. */
static bool satisfy(struct weft_endpoint *self, struct weft_request *request,
                    struct weft_message *message)
{
    enum weft_role role = request->task.role;
    if (role == WEFT_ROLE_RECEIVE) {
        weft_transfer_from_message(self, request, message);
    } else {
        weft_message_describe(message, &request->outcome);
        request->message = message;
        weft_request_finish(request);
    }
    return role != WEFT_ROLE_PROBE;
}

void weft_match_hand_over(struct weft_endpoint *self, struct weft_matcher *matcher,
                          struct weft_request *request, struct weft_message *message)
{
    if (request->task.role != WEFT_ROLE_PROBE)
        weft_matcher_remove_message(self, matcher, message);
    satisfy(self, request, message);
}

void weft_match_message(struct weft_endpoint *self, struct weft_matcher *matcher,
                        struct weft_message *message)
{
    if (weft_unlikely(weft_kind_is_retraction(message->task.kind))) {
        weft_retraction_obey(self, matcher, message);
        return;
    }
    for (struct weft_request *request;
         (request = weft_matcher_find_receive(matcher, &message->key));) {
        weft_matcher_remove_receive(matcher, request);
        if (satisfy(self, request, message))
            return;
    }
    weft_matcher_add_message(matcher, message);
}

/* A cancel follows its receive, which by now may have been matched, released and used again. */
static void cancel(struct weft_matcher *matcher, struct weft_request *errand)
{
    struct weft_request *target = errand->target;
    /* Relaxed: only a thread inside this guard stores this label, or replaces it. */
    if (atomic_load_explicit(&target->task.posted_in, memory_order_relaxed) == matcher->label &&
        target->incarnation == errand->target_incarnation) {
        weft_matcher_remove_receive(matcher, target);
        target->outcome = (struct weft_outcome){
            .source = WEFT_ANY_SOURCE, .tag = WEFT_ANY_TAG, .cancelled = true};
        weft_request_finish(target);
    }
    weft_request_release(errand);
}

static bool is_held_back(struct weft_receive_half *half, struct weft_request *request)
{
    struct weft_key key = request->entry.key;
    if (request->task.role != WEFT_ROLE_CANCEL)
        return weft_route_holds_back(request->context, half, key.tag);
    /* A cancel may outlive its context, and its tag must not start an ordering. */
    if (weft_home_of(key.context) != weft_lane_number(half))
        return false;
    request->context = weft_context_find_at_home(half, key.context);
    return request->context && weft_route_holds_back(request->context, half, 0);
}

void weft_match_request(struct weft_endpoint *self, struct weft_receive_half *half,
                        struct weft_request *request)
{
    if (is_held_back(half, request))
        weft_chain_append(&request->context->parked, &request->link);
    else if (request->task.role == WEFT_ROLE_CANCEL)
        cancel(&half->matcher, request);
    else
        weft_match_post(self, &half->matcher, request);
}

/* A message that came on another lane. */
static void take_in(struct weft_endpoint *self, struct weft_receive_half *half,
                    struct weft_message *message)
{
    if (message->task.kind == WEFT_GATE_KEY) {
        weft_chain_append(&half->gate_keys, &message->link);
        return;
    }
    struct weft_context *context = message->task.kind & WEFT_STAMPED
                                       ? weft_context_find_at_home(half, message->key.context)
                                       : nullptr;
    /* Relaxed: a hint. */
    if (context && !weft_route_is_spreading(context))
        atomic_store_explicit(&context->spreading, true, memory_order_relaxed);
    if (context && context->ordering == WEFT_SEQUENCED)
        weft_sequence_stage(context, message);
    else
        weft_match_message(self, &half->matcher, message);
}

void weft_match_handle(struct weft_endpoint *self, struct weft_guard *guard, struct weft_item *item)
{
    struct weft_receive_half *half = weft_container_of(guard, struct weft_receive_half, guard);
    if (((struct weft_task *)item)->role == WEFT_ROLE_MESSAGE)
        take_in(self, half, (struct weft_message *)item);
    else
        weft_match_request(self, half, (struct weft_request *)item);
}

void weft_match_defer(struct weft_guard *guard)
{
    weft_lane_announce(weft_lane_number(weft_container_of(guard, struct weft_receive_half, guard)));
}

static bool end_gathering(struct weft_endpoint *self, struct weft_receive_half *home,
                          struct weft_context *context)
{
    if (!weft_route_gather(self, context))
        return false;
    weft_chain_remove(&home->gathering, &context->gathering);
    weft_sequence_begin(self, context);
    struct weft_link *parked = context->parked;
    context->parked = nullptr;
    weft_chain_for_each(link, parked)
        weft_match_request(self, home, weft_request_of_link(link));
    return true;
}

bool weft_match_chores(struct weft_endpoint *self, struct weft_receive_half *half)
{
    bool any = false;
    weft_chain_for_each(link, half->gathering)
        any |= end_gathering(self, half, weft_container_of(link, struct weft_context, gathering));
    struct weft_link *released = half->settling ? weft_sequence_release(self, half) : nullptr;
    any |= released != nullptr;
    weft_chain_for_each(link, released)
        weft_match_message(self, &half->matcher, weft_message_of_link(link));
    weft_lane_update_chores(half);
    return any;
}
