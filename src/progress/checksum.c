#include "progress/checksum.h"

#include "util/crc32c.h"

enum { BOUNCE_BYTES = 8 << 10 };

static uint32_t extend_packing(uint32_t crc, const struct weft_buffer *buffer, size_t offset,
                               size_t bytes)
{
    alignas(WEFT_CACHE_LINE) char packed[BOUNCE_BYTES];
    for (size_t done = 0; done < bytes; done += sizeof packed) {
        size_t piece = weft_min(sizeof packed, bytes - done);
        weft_layout_pack(buffer->layout, buffer->base, offset + done, packed, piece);
        crc = weft_crc32c(crc, packed, piece);
    }
    return crc;
}

static uint32_t extend(uint32_t crc, const struct weft_buffer *buffer, size_t offset, size_t bytes)
{
    weft_tsan_begin_copy();
    if (buffer->layout)
        crc = extend_packing(crc, buffer, offset, bytes);
    else if (bytes)
        crc = weft_crc32c(crc, (const char *)buffer->base + offset, bytes);
    weft_tsan_end_copy();
    return crc;
}

uint32_t weft_checksum_of(const struct weft_buffer *buffer)
{
    return extend(0, buffer, 0, buffer->bytes);
}

static void judge(struct weft_request *receive, uint32_t found)
{
    if (found != receive->check.checksum)
        receive->outcome.fault = WEFT_FAULT_DAMAGED;
}

void weft_check_landed(struct weft_request *receive, size_t offset, size_t bytes)
{
    if (receive->outcome.bytes < receive->offered)
        return;
    receive->check.so_far = extend(receive->check.so_far, &receive->buffer, offset, bytes);
    if (offset + bytes == receive->offered)
        judge(receive, receive->check.so_far);
}

void weft_check_whole(struct weft_request *receive, const char *payload)
{
    size_t landed = receive->outcome.bytes;
    uint32_t found = extend(0, &receive->buffer, 0, landed);
    if (landed < receive->offered)
        found = weft_crc32c(found, payload + landed, receive->offered - landed);
    judge(receive, found);
}
