/* Blocks that this process has read, and keeps for its own next writes.
 *
 * Lines that a core has just read are cheap for it to write, and links that are used in turns need
 * no spare block each. Any thread may call these; a block changes hands by an exchange on its slot.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Sizes are powers of two. */
enum { WEFT_SMALLEST_POCKETED = 8 << 10, WEFT_LARGEST_POCKETED = 128 << 10 };

/* False if there is no room. */
bool weft_pocket_put(uint64_t offset, size_t bytes);

/* Zero if there is none of that size. */
uint64_t weft_pocket_take(size_t bytes);
