/* A layout as words, from which another process can make its like. */
#pragma once

#include "layout/layout.h"

/* The caller frees the buffer's base. */
struct weft_buffer weft_layout_encode(const struct weft_layout *layout);

/* The caller destroys the result. */
struct weft_layout *weft_layout_decode(const void *encoded);
