/* The mode of progress that a test runs in. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

static inline bool progress_is(const char *mode)
{
    const char *setting = getenv("WEFT_PROGRESS");
    return strcasecmp(setting && *setting ? setting : "cooperative", mode) == 0;
}
