/* The mode of progress, and the transport, that a test runs in. */
#pragma once

#include <stdlib.h>
#include <strings.h>

static inline bool progress_is(const char *mode)
{
    const char *setting = getenv("WEFT_PROGRESS");
    return strcasecmp(setting && *setting ? setting : "cooperative", mode) == 0;
}

static inline bool transport_is(const char *name)
{
    const char *setting = getenv("WEFT_TRANSPORTS");
    return strcasecmp(setting && *setting ? setting : "shm", name) == 0;
}
