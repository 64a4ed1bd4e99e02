/* The inner loops of packing: copies of many small runs. None touches a byte between runs. */
#pragma once

#include <stddef.h>

/* `count` runs of `size` bytes, evenly spaced on both sides. */
void weft_runs_copy(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                    size_t size, size_t count);

/* `count` runs of `size` bytes, at `offsets` in `memory` and adjacent in `packed`. */
void weft_runs_gather(char *packed, const char *memory, const ptrdiff_t *offsets, size_t size,
                      size_t count);
void weft_runs_scatter(const char *packed, char *memory, const ptrdiff_t *offsets, size_t size,
                       size_t count);

/* Likewise, where run i has starts[i + 1] - starts[i] bytes. */
void weft_runs_gather_uneven(char *packed, const char *memory, const ptrdiff_t *offsets,
                             const size_t *starts, size_t count);
void weft_runs_scatter_uneven(const char *packed, char *memory, const ptrdiff_t *offsets,
                              const size_t *starts, size_t count);
