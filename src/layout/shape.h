/* Building layouts. A shape is a value that says where the bytes of one item lie, in packing order.
 *
 * Shapes are kept normal: adjacent runs are merged, evenly spaced parts become one stride, and a
 * stride that continues another is folded into it. Their memory grows with the number of parts
 * that were listed, never with a repeat count. The caller has made sure that nothing overflows. */
#pragma once

#include "layout/layout.h"

#include <stdint.h>

struct weft_shape {
    ptrdiff_t offset;         /* of the first packed byte */
    size_t size;              /* in packed bytes */
    struct weft_layout *tree; /* from `offset` on; null for a single run */
};

/* Unlike pointer arithmetic, this is defined for absolute addresses, whose base is null. */
static inline void *weft_displace(const void *base, ptrdiff_t offset)
{
    return (void *)((uintptr_t)base + (uintptr_t)offset); // NOLINT(performance-no-int-to-ptr)
}

/* Each function borrows the shapes it is given, and the caller owns those that it returns. */
struct weft_shape weft_shape_retain(struct weft_shape shape);
void weft_shape_release(struct weft_shape shape);

/* `count` copies of `part`, each `stride` bytes after the one before. */
struct weft_shape weft_shape_repeat(struct weft_shape part, size_t count, ptrdiff_t stride);

/* Parts in sequence. A list starts zeroed, and weft_shape_list_finish() ends its life. */
struct weft_shape_list {
    struct weft_shape *parts;
    size_t count;
    size_t capacity;
};

void weft_shape_list_append(struct weft_shape_list *list, struct weft_shape part,
                            ptrdiff_t displacement);
struct weft_shape weft_shape_list_finish(struct weft_shape_list *list);

/* The layout of items that repeat every `extent` bytes, or null if they form one run. */
struct weft_layout *weft_layout_create(struct weft_shape item, ptrdiff_t extent);

/* Ends the creator's use of it. Operations that have retained it may go on. */
void weft_layout_destroy(struct weft_layout *layout);
