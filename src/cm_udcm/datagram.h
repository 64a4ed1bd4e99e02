/* The manager's messages as bytes. */
#pragma once

#include "cm_udcm/protocol.h"

enum { WEFT_CM_ENCODED_BYTES = 48, WEFT_CM_MOST_PORTS = 1 << 16 };

/* `key` names the addressee. */
void weft_cm_encode(const struct weft_cm_options *sender, struct weft_cm_key key,
                    const struct weft_cm_message *message, uint8_t datagram[WEFT_CM_ENCODED_BYTES]);

/* False unless a process of this job could have sent these bytes to this one. `key` names it. */
bool weft_cm_decode(const struct weft_cm_options *addressee, const void *datagram, size_t bytes,
                    struct weft_cm_key *key, struct weft_cm_message *message);
