/* Bounds the memory of messages that wait for their receives.
 *
 * Links are always read, so that nothing behind such messages is held up. Past the budget, the
 * links that keep adding to it are throttled: their senders then offer each message, and keep its
 * bytes until it is matched. Threads report to the shared total in batches. */
#pragma once

#include "progress/endpoint.h"

struct weft_inlet;

/* Inside the receive guard of the inlet's lane. */
void weft_flow_charge(struct weft_endpoint *self, struct weft_inlet *inlet, size_t bytes);

void weft_flow_credit(struct weft_endpoint *self, size_t bytes);
