/* Where the bytes of a message lie in memory, and copies between there and a packed stream. */
#pragma once

#include "util/compiler.h"

#include <string.h>
#include <sys/uio.h>

/* The immutable shape of one item that is not a single run of bytes. Items repeat at its extent. */
struct weft_layout;

/* A message's memory: the first `bytes` packed bytes of the items at `base`. */
struct weft_buffer {
    void *base;
    size_t bytes;
    struct weft_layout *layout; /* null: the bytes are contiguous from `base` */
};

/* Any thread may call these at any time. Each takes null for the layout of contiguous bytes. A
 * thread that keeps using the same few layouts writes no shared memory here. */
void weft_layout_retain(struct weft_layout *layout);
void weft_layout_release(struct weft_layout *layout);

/* Most messages are short, and a call to memcpy would be most of their cost. */
enum { WEFT_SHORT_BYTES = 32 };

static inline bool weft_buffer_is_short(const struct weft_buffer *buffer)
{
    return !buffer->layout && buffer->bytes <= WEFT_SHORT_BYTES;
}

/* Copies between `width` and twice as many bytes, as two moves that may overlap. */
WEFT_INLINE void weft_copy_ends(char *to, const char *from, size_t bytes, size_t width)
{
    memcpy(to, from, width);
    if (!__builtin_constant_p(bytes) || bytes != width)
        memcpy(to + bytes - width, from + bytes - width, width);
}

WEFT_INLINE void weft_copy_bytes(char *restrict to, const char *restrict from, size_t bytes)
{
    if (weft_likely(bytes - 8 <= 8))
        weft_copy_ends(to, from, bytes, 8);
    else if (bytes > WEFT_SHORT_BYTES)
        memcpy(to, from, bytes);
    else if (bytes > 16)
        weft_copy_ends(to, from, bytes, 16);
    else if (bytes >= 4)
        weft_copy_ends(to, from, bytes, 4);
    else if (bytes >= 2)
        weft_copy_ends(to, from, bytes, 2);
    else if (bytes)
        *to = *from;
}

/* Copy packed bytes [offset, offset + bytes) of the items at `base`. A range may start and end
 * anywhere, and finding its start takes time logarithmic in the size of the layout. */
void weft_layout_pack(const struct weft_layout *layout, const void *base, size_t offset,
                      void *packed, size_t bytes);
void weft_layout_unpack(const struct weft_layout *layout, void *base, size_t offset,
                        const void *packed, size_t bytes);

/* The same for any buffer. An empty one may have no base. */
WEFT_INLINE void weft_buffer_pack(const struct weft_buffer *buffer, size_t offset, void *packed,
                                  size_t bytes)
{
    if (weft_unlikely(buffer->layout))
        weft_layout_pack(buffer->layout, buffer->base, offset, packed, bytes);
    else if (weft_likely(bytes))
        weft_copy_bytes(packed, (const char *)buffer->base + offset, bytes);
}

WEFT_INLINE void weft_buffer_unpack(const struct weft_buffer *buffer, size_t offset,
                                    const void *packed, size_t bytes)
{
    if (weft_unlikely(buffer->layout))
        weft_layout_unpack(buffer->layout, buffer->base, offset, packed, bytes);
    else if (weft_likely(bytes))
        weft_copy_bytes((char *)buffer->base + offset, packed, bytes);
}

/* Lists where those bytes lie, of which there is at least one. Returns the number of runs, or zero
 * if there are more than `most`. */
size_t weft_buffer_list_runs(const struct weft_buffer *buffer, size_t offset, size_t bytes,
                             struct iovec runs[], size_t most);

/* Copies from->bytes packed bytes, which must fit in `to`. */
void weft_buffer_copy(const struct weft_buffer *to, const struct weft_buffer *from);
