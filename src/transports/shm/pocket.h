/* This process's free blocks, which any of its links may write next, so that its memory follows
 * what is in flight and not the number of links.
 *
 * Some are blocks that it has read and kept: lines that a core has just read are cheap for it to
 * write. The rest are its links' surplus. It keeps only so many more than it has lost to its own
 * readers, or uneven traffic would have one process discard blocks and another make them for ever.
 * Any thread may call these; a block changes hands by an exchange on its slot. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Sizes are powers of two. */
enum { WEFT_SMALLEST_POCKETED = 4 << 10, WEFT_LARGEST_POCKETED = 128 << 10 };

enum weft_pocket { WEFT_KEPT, WEFT_SURPLUS };

/* False if there is no room. */
bool weft_pocket_put(enum weft_pocket pocket, uint64_t offset, size_t bytes);

/* A reader has kept a block of that size. */
void weft_pocket_count_loss(size_t bytes);

/* Zero if there is none of that size. */
uint64_t weft_pocket_take(enum weft_pocket pocket, size_t bytes);
