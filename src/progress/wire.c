#include "progress/wire.h"

enum { BOUNCE_BYTES = 16 << 10 };

WEFT_NOINLINE void weft_wire_pack_bulk(struct weft_copier *copier, char *payload,
                                       const struct weft_buffer *buffer, size_t offset,
                                       size_t bytes)
{
    if (!buffer->layout) {
        weft_copy_out(copier, payload, (const char *)buffer->base + offset, bytes);
        return;
    }
    /* A second copy within this core's cache costs less than ordinary stores to the link. */
    alignas(WEFT_CACHE_LINE) char packed[BOUNCE_BYTES];
    for (size_t done = 0; done < bytes; done += sizeof packed) {
        size_t piece = weft_min(sizeof packed, bytes - done);
        weft_layout_pack(buffer->layout, buffer->base, offset + done, packed, piece);
        weft_copy_out(copier, payload + done, packed, piece);
    }
}

WEFT_NOINLINE void weft_wire_unpack_bulk(char *to, const char *payload, size_t bytes)
{
    static thread_local struct weft_copier copier;
    weft_copy_in(&copier, to, payload, bytes);
}
