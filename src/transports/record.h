/* The two ends of a link: a one-way FIFO of records from one lane of one process to the same lane
 * of another. Records are written and read in place, inside windows that the transport supplies,
 * so the transport is called once per window and not once per record.
 *
 * One thread at a time uses each end. The word at a window's cursor is always zero until a record
 * is committed there: a commit first zeroes the word after the record, and then stores its own
 * head with release order, which pairs with the reader's acquire. */
#pragma once

#include "transports/bell.h"
#include "util/compiler.h"
#include "util/sanitizer.h"

#include <ck_pr.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

/* A head holds the record's kind in its low byte, and above that its span in bytes. */
typedef _Atomic uint32_t weft_record_head;

enum {
    WEFT_RECORD_ALIGNMENT = 32,
    WEFT_RECORD_WINDOW_END = 0xff, /* the transport's own kind: call its `advance` */
};

/* Payloads of this size start on a cache line, and go through a copier. */
enum { WEFT_BULK_BYTES = 512 };

struct weft_link_writer {
    char *cursor, *limit;
    struct weft_bell *bell;       /* while it is armed for the lane, commits must be notified */
    const _Atomic bool *throttle; /* the reader asks for envelopes without payloads; a hint */
    void *channel;                /* the transport's */
};

struct weft_link_reader {
    _Atomic(char *) cursor;
    const struct weft_transport *transport;
    void *channel; /* the transport's */
    int process;
    int lane;
};

static inline size_t weft_record_span(size_t bytes)
{
    return weft_round_up(bytes, WEFT_RECORD_ALIGNMENT);
}

static inline unsigned weft_record_kind(uint32_t head)
{
    return head & 0xff;
}

static inline size_t weft_record_span_of(uint32_t head)
{
    return head >> 8;
}

static inline bool weft_link_has_room(const struct weft_link_writer *writer, size_t span)
{
    return span <= (size_t)(writer->limit - writer->cursor);
}

/* Takes the lines of coming records from the reader's cache. Any further ahead, and the reader's
 * own prefetcher takes them back before they are written. */
static inline void weft_link_claim_ahead(const char *cursor, size_t span)
{
    enum { AHEAD = 256 };
    size_t offset = 0;
    do {
#ifdef __x86_64__
        __asm__("prefetchw %0" : : "m"(cursor[AHEAD + offset]));
#else
        __builtin_prefetch(cursor + AHEAD + offset, 1);
#endif
        offset += WEFT_CACHE_LINE;
    } while (offset < span);
}

/* Starts a record for which there is room. Its first word is left to the commit. */
static inline void *weft_link_begin(struct weft_link_writer *writer, size_t span)
{
    char *record = writer->cursor;
    /* Relaxed: the commit publishes it. */
    atomic_store_explicit((weft_record_head *)(record + span), 0, memory_order_relaxed);
    writer->cursor = record + span;
    if (span <= WEFT_BULK_BYTES)
        weft_link_claim_ahead(writer->cursor, span);
    return record;
}

static inline void weft_link_commit(void *record, unsigned kind, size_t span)
{
    atomic_store_explicit((weft_record_head *)record, (uint32_t)span << 8 | kind,
                          memory_order_release);
}

/* Relaxed: only the end's user needs the latest value, and has it from the user before. */
static inline char *weft_link_position(const struct weft_link_reader *reader)
{
    return atomic_load_explicit(&reader->cursor, memory_order_relaxed);
}

/* Zero while no record is there. */
static inline uint32_t weft_link_head(const void *record)
{
    return atomic_load_explicit((const weft_record_head *)record, memory_order_acquire);
}

/* Returns the new position. */
static inline char *weft_link_consume(struct weft_link_reader *reader, char *record, uint32_t head)
{
    char *next = record + weft_record_span_of(head);
    /* Relaxed: see weft_link_position(). */
    atomic_store_explicit(&reader->cursor, next, memory_order_relaxed);
    return next;
}

/* For a reader that has found short records back to back: the next lines are probably written. */
static inline void weft_link_read_ahead(const char *record, uint32_t head)
{
    if (weft_record_span_of(head) <= WEFT_CACHE_LINE)
        __builtin_prefetch(record + (ptrdiff_t)2 * WEFT_CACHE_LINE);
}

/* A hint for any thread. The cursor may be stale and the word by now part of a payload, which
 * costs a needless look; windows stay mapped. */
static inline bool weft_link_seems_ready(const struct weft_link_reader *reader)
{
    return ck_pr_load_32((const uint32_t *)weft_link_position(reader)) != 0;
}
