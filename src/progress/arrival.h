/* Reading a lane's inlets. */
#pragma once

#include "progress/lane.h"

/* Inside the lane's receive guard. Returns whether any record was consumed. */
bool weft_arrivals_read(struct weft_endpoint *self, struct weft_lane *lane);

/* Likewise inside, with no receive posted and no message waiting. Takes the next message from the
 * inlet that last delivered, if it is a whole one that is wanted and fits. */
bool weft_arrival_take(struct weft_lane *lane, struct weft_key wanted,
                       const struct weft_buffer *buffer, struct weft_outcome *outcome);
