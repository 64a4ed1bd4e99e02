/* The records that the engine puts on links: an envelope, then a stamp if the kind says so, then
 * terms if the kind has them, then `bytes` of payload. */
#pragma once

#include "layout/layout.h"
#include "transports/record.h"
#include "util/copier.h"

#include <string.h>

enum { WEFT_ANY_SOURCE = -1, WEFT_ANY_TAG = -2 };

/* What matching goes by. In a receive, the source and the tag may be wildcards. */
struct weft_key {
    uint64_t context;
    int source;
    int tag;
};

struct weft_envelope {
    weft_record_head head;
    uint32_t bytes;
    struct weft_key key;
};

enum weft_record_kind {
    WEFT_EAGER = 1,   /* a whole message */
    WEFT_WITH_TERMS,  /* the same, for the sake of the checksum in its terms */
    WEFT_SYNCHRONOUS, /* a whole message, to be answered with FINISHED once it is matched */
    WEFT_OFFER,       /* a message's size and place, to be answered with FINISHED or PROCEED */
    WEFT_RETRACTION,  /* follows one of those two as a message would, and cancels it if unmatched */
    WEFT_RETRACTED,   /* the answer, if it did */
    WEFT_FINISHED,    /* the receiver has what it wants */
    WEFT_PROCEED,     /* the receiver wants fragments */
    WEFT_FRAGMENT,
    WEFT_GATE,     /* nothing behind this is read before the key with its number has been */
    WEFT_GATE_KEY, /* in both, key.context is that number, and key.tag is the gate's lane */

    WEFT_KIND_MASK = 0x0f,
    WEFT_STAMPED = 0x10,
    WEFT_ATTENDED = 0x40,  /* an offer whose sender is likely to be waiting for the answer */
    WEFT_DELEGATED = 0x20, /* a stamped message that counts in the second tally */
    WEFT_CHECKSUMMED = 0x80,
};

struct weft_terms {
    uint64_t send; /* the two requests, by their addresses in their own processes */
    union {
        uint64_t receive;
        struct {                  /* while there is no receive yet */
            uint32_t incarnation; /* the low half of the send's */
            uint32_t checksum;    /* of the whole message, if the kind says so */
        };
    };
    uint64_t place; /* of an offer, where to fetch it, or 0; of a fragment, its offset */
    uint64_t bytes; /* offered, or wanted */
};

/* They name no request, so no retraction finds the message. */
static inline struct weft_terms weft_terms_unanswered(size_t bytes, uint32_t checksum)
{
    return (struct weft_terms){.checksum = checksum, .bytes = bytes};
}

static inline bool weft_kind_is_message(unsigned kind)
{
    return (kind & WEFT_KIND_MASK) <= WEFT_RETRACTION;
}

static inline bool weft_kind_is_retraction(unsigned kind)
{
    return (kind & WEFT_KIND_MASK) == WEFT_RETRACTION;
}

static inline bool weft_kind_has_terms(unsigned kind)
{
    return (kind & WEFT_KIND_MASK) > WEFT_EAGER && (kind & WEFT_KIND_MASK) < WEFT_GATE;
}

static inline size_t weft_stamp_bytes(unsigned kind)
{
    return kind & WEFT_STAMPED ? sizeof(uint64_t) : 0;
}

static inline size_t weft_terms_bytes(unsigned kind)
{
    return weft_kind_has_terms(kind) ? sizeof(struct weft_terms) : 0;
}

static inline size_t weft_wire_header_bytes(unsigned kind)
{
    return sizeof(struct weft_envelope) + weft_stamp_bytes(kind) + weft_terms_bytes(kind);
}

static inline size_t weft_wire_span(unsigned kind, size_t payload)
{
    if (weft_likely(payload < WEFT_BULK_BYTES))
        return weft_record_span(weft_wire_header_bytes(kind) + payload);
    return weft_record_span(weft_wire_header_bytes(kind)) + WEFT_CACHE_LINE -
           WEFT_RECORD_ALIGNMENT + weft_record_span(payload);
}

/* Where the terms start, or else the payload. */
static inline char *weft_wire_body(struct weft_envelope *envelope, unsigned kind, size_t payload)
{
    char *end = (char *)envelope + weft_wire_header_bytes(kind);
    if (weft_unlikely(payload >= WEFT_BULK_BYTES))
        end += -(uintptr_t)end % WEFT_CACHE_LINE;
    return end - weft_terms_bytes(kind);
}

void weft_wire_pack_bulk(struct weft_copier *copier, char *payload,
                         const struct weft_buffer *buffer, size_t offset, size_t bytes);
void weft_wire_unpack_bulk(char *to, const char *payload, size_t bytes);

/* The copier is the link's. */
WEFT_INLINE void weft_wire_pack(struct weft_copier *copier, char *payload,
                                const struct weft_buffer *buffer, size_t offset, size_t bytes)
{
    if (weft_unlikely(bytes >= WEFT_BULK_BYTES))
        weft_wire_pack_bulk(copier, payload, buffer, offset, bytes);
    else
        weft_buffer_pack(buffer, offset, payload, bytes);
}

WEFT_INLINE void weft_wire_unpack(const struct weft_buffer *buffer, size_t offset,
                                  const char *payload, size_t bytes)
{
    weft_tsan_begin_copy();
    if (weft_unlikely(bytes >= WEFT_BULK_BYTES) && !buffer->layout)
        weft_wire_unpack_bulk((char *)buffer->base + offset, payload, bytes);
    else
        weft_buffer_unpack(buffer, offset, payload, bytes);
    weft_tsan_end_copy();
}
