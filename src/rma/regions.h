/* The memory that is attached to a dynamic window. Every operation takes logarithmic time. Any
 * thread may call any of them; a look-up takes no lock. */
#pragma once

#include "layout/layout.h"

struct weft_regions *weft_regions_create(void);
void weft_regions_destroy(struct weft_regions *regions);

/* False if it overlaps another. */
bool weft_regions_attach(struct weft_regions *regions, uintptr_t start, size_t bytes);

/* False if none starts there. */
bool weft_regions_detach(struct weft_regions *regions, uintptr_t start);

/* Whether all of the buffer's bytes are attached. */
bool weft_regions_cover(struct weft_regions *regions, const struct weft_buffer *buffer);
