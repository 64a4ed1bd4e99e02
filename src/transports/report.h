/* The table that WEFT_VERBOSE prints for the whole job. */
#pragma once

#include "transports/catalogue.h"

/* What the selection came to. */
struct weft_selection {
    bool (*shares_memory)(int rank, int other);
    /* For each fabric that was tried and does not connect all processes, why not. */
    const char *shortcomings[WEFT_TRANSPORT_COUNT];
};

/* By every process, whatever its settings. Only rank 0's decides whether the table is printed, and
 * only that rank then waits for the others, and not for long. */
void weft_transports_report(const struct weft_selection *selection);
