/* The transports that WEFT_TRANSPORTS can name. */
#pragma once

#include "transports/net/fabric.h"

struct weft_transport_entry {
    const char *name;
    int card;                         /* the number of its cards in the directory */
    const struct weft_fabric *fabric; /* NULL for shm, and where this build lacks it */
    const char *absence;              /* what to say then */
};

/* By the setting's enumerators. */
extern const struct weft_transport_entry weft_transport_catalogue[];
