/* Restores each sender's order across lanes, for a context that receives with MPI_ANY_TAG.
 * All of this happens inside the receive guard of the context's home. */
#pragma once

#include "progress/context.h"

/* Puts the waiting messages in order, once every slice is home. */
void weft_sequence_begin(struct weft_endpoint *self, struct weft_context *context);

/* Holds a stamped message until all that were sent before it have come. */
void weft_sequence_stage(struct weft_context *context, struct weft_message *message);

/* The staged messages that may now be matched, as a chain in their order. */
struct weft_link *weft_sequence_release(struct weft_endpoint *self, struct weft_receive_half *home);

struct weft_sequencer;
void weft_sequencers_free(struct weft_sequencer *sequencers);
