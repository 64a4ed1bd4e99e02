/* Moving a matched message's bytes into its receive, and the answers that pass between the two
 * processes for that. Answers use the lane on which the message came. */
#pragma once

#include "progress/lane.h"

WEFT_INLINE void weft_transfer_describe(struct weft_request *receive, const struct weft_key *key,
                                        size_t bytes)
{
    receive->outcome.source = key->source;
    receive->outcome.tag = key->tag;
    if (weft_unlikely(bytes > receive->buffer.bytes)) {
        receive->outcome.fault = WEFT_FAULT_TRUNCATED;
        receive->offered = bytes;
        bytes = receive->buffer.bytes;
    }
    receive->outcome.bytes = bytes;
}

void weft_transfer_negotiate(struct weft_endpoint *self, struct weft_request *receive,
                             const struct weft_inlet *inlet, unsigned kind,
                             const struct weft_key *key, const char *body);

/* `body` and `bytes` are as in the message's record. */
WEFT_INLINE void weft_transfer_begin(struct weft_endpoint *self, struct weft_request *receive,
                                     const struct weft_inlet *inlet, unsigned kind,
                                     const struct weft_key *key, const char *body, size_t bytes)
{
    if (weft_unlikely((kind & WEFT_KIND_MASK) != WEFT_EAGER)) {
        weft_transfer_negotiate(self, receive, inlet, kind, key, body);
        return;
    }
    weft_transfer_describe(receive, key, bytes);
    weft_wire_unpack(&receive->buffer, 0, body, receive->outcome.bytes);
    weft_request_finish(receive);
}

/* Frees the message. */
void weft_transfer_from_message(struct weft_endpoint *self, struct weft_request *receive,
                                struct weft_message *message);

/* For a record that answers or continues an earlier one. */
void weft_transfer_continue(struct weft_endpoint *self, struct weft_envelope *envelope,
                            unsigned kind);

/* Outside every guard, since the copies are long. Returns whether any ended. */
bool weft_transfer_run_fetches(struct weft_endpoint *self, struct weft_receive_half *half);

/* Likewise outside. Does a share of what peers fetch from here; false if there was none. */
bool weft_transfer_assist(void);

/* Completes the request that a fetch's token names. */
void weft_transfer_finish(uint64_t address);
