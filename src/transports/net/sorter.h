/* Puts numbered messages from one peer back in order, for a fabric whose library completes them in
 * any. Not thread-safe. */
#pragma once

#include "util/chain.h"

#include <stdint.h>

struct weft_sorter {
    uint64_t next;
    struct weft_link *early; /* copies, in order */
};

typedef void weft_sorter_taker(void *context, const void *message, size_t bytes);

/* Calls `take` for each message that this one makes due. A number that comes again is dropped. */
void weft_sorter_add(struct weft_sorter *sorter, uint64_t number, const void *message, size_t bytes,
                     weft_sorter_taker *take, void *context);
void weft_sorter_clear(struct weft_sorter *sorter);
