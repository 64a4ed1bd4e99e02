/* What happens when a request or a message reaches the lane that matches it. All of this runs
 * inside that lane's receive guard. */
#pragma once

#include "progress/context.h"
#include "progress/transfer.h"

/* Gives a waiting message to a receive or probe that is not in the matcher. */
void weft_match_hand_over(struct weft_endpoint *self, struct weft_matcher *matcher,
                          struct weft_request *request, struct weft_message *message);

/* For a receive or probe that nothing holds back. */
WEFT_INLINE void weft_match_post(struct weft_endpoint *self, struct weft_matcher *matcher,
                                 struct weft_request *request)
{
    struct weft_message *message = weft_matcher_find_message(self, matcher, &request->entry.key);
    if (message)
        weft_match_hand_over(self, matcher, request, message);
    else
        weft_matcher_add_receive(matcher, request);
}

/* For any receive, probe or cancel. */
void weft_match_request(struct weft_endpoint *self, struct weft_receive_half *half,
                        struct weft_request *request);

/* For a message whose turn has come. */
void weft_match_message(struct weft_endpoint *self, struct weft_matcher *matcher,
                        struct weft_message *message);

weft_guard_handler weft_match_handle;
weft_guard_deferrer weft_match_defer;

/* Advances the lane's gatherings and sequencers. Returns whether any got further. */
bool weft_match_chores(struct weft_endpoint *self, struct weft_receive_half *half);
