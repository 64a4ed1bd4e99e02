/* The inner loops of packing: copies of many small blocks. None touches a byte between blocks. */
#pragma once

#include <stddef.h>

/* `count` blocks of `size` bytes, evenly spaced on both sides. */
void weft_blocks_copy(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                      size_t size, size_t count);

/* `count` blocks of `size` bytes, at `offsets` in `memory` and adjacent in `packed`. */
void weft_blocks_gather(char *packed, const char *memory, const ptrdiff_t *offsets, size_t size,
                        size_t count);
void weft_blocks_scatter(const char *packed, char *memory, const ptrdiff_t *offsets, size_t size,
                         size_t count);

/* Likewise, where block i has starts[i + 1] - starts[i] bytes. */
void weft_blocks_gather_uneven(char *packed, const char *memory, const ptrdiff_t *offsets,
                               const size_t *starts, size_t count);
void weft_blocks_scatter_uneven(const char *packed, char *memory, const ptrdiff_t *offsets,
                                const size_t *starts, size_t count);
