/* Reading a lane's inlets. */
#pragma once

#include "progress/lane.h"

/* Inside the lane's receive guard. Returns whether any record was consumed. */
bool weft_arrivals_read(struct weft_endpoint *self, struct weft_lane *lane);
