/* Long copies to and from memory that another core uses.
 *
 * The fastest instructions for them depend on the processor, on how far away that core is, and on
 * alignment; the slowest take three times as long. So a copier times each way now and then, on
 * copies that it has to make anyway. One thread at a time uses a copier, which starts as zeros. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { WEFT_COPY_WAYS = 3, WEFT_COPY_TRIAL_ROUNDS = 3 };

struct weft_copier {
    int64_t bytes_to_trial;
    uint8_t way;
    uint8_t wins;  /* of that way, in a row */
    uint8_t tries; /* made so far in this trial */
    float costs[WEFT_COPY_WAYS][WEFT_COPY_TRIAL_ROUNDS];
};

/* To memory that another core will read. */
void weft_copy_out(struct weft_copier *copier, void *to, const void *from, size_t bytes);

/* To memory that this core will read. */
void weft_copy_in(struct weft_copier *copier, void *to, const void *from, size_t bytes);
