/* Cancelling a send that waits for its receive. A retraction takes the same link as the message and
 * is routed and sequenced like one, so it finds the message either waiting or already matched. */
#pragma once

#include "progress/matcher.h"

void weft_retraction_send(struct weft_endpoint *self, const struct weft_request *send);

/* Inside the guard of the lane that matches it. Frees it. */
void weft_retraction_obey(struct weft_endpoint *self, struct weft_matcher *matcher,
                          struct weft_message *retraction);
