/* The transports that WEFT_TRANSPORTS can name. */
#pragma once

#include "launch/directory.h"
#include "transports/net/fabric.h"

enum { WEFT_TRANSPORT_COUNT = 1 + WEFT_MOST_FABRICS };

struct weft_transport_entry {
    const char *name;
    int card;                         /* the number of its cards in the directory */
    const struct weft_fabric *fabric; /* null for shm, and where this build lacks it */
    const char *absence;              /* what to say then */
};

/* By the setting's enumerators. */
extern const struct weft_transport_entry weft_transport_catalogue[WEFT_TRANSPORT_COUNT];

/* Whether WEFT_TRANSPORTS has it. */
bool weft_transport_is_allowed(unsigned transport);
