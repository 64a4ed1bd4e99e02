/* What the engine asks of a way to move bytes. A transport knows nothing of matching or of MPI.
 * No operation waits for another thread or process. Any thread may call any of them, except that
 * one thread at a time uses each end of a link. */
#pragma once

#include "layout/layout.h"
#include "transports/record.h"

enum { WEFT_LANES = 53 };

/* How many stamped messages one lane has accepted for one process. The sender counts a message
 * before its call returns. */
struct weft_tally {
    alignas(WEFT_CACHE_LINE) _Atomic uint64_t counts[2];
};

/* Relaxed: the reader has acquired a message that the counts which matter came before. */
static inline void weft_tallies_read(const struct weft_tally tallies[WEFT_LANES],
                                     uint64_t counts[WEFT_LANES][2])
{
    for (int lane = 0; lane < WEFT_LANES; lane++)
        for (int way = 0; way < 2; way++)
            counts[lane][way] =
                atomic_load_explicit(&tallies[lane].counts[way], memory_order_relaxed);
}

/* A copy from another process's buffer, which its program need not attend to. */
struct weft_fetch {
    int process;
    uint64_t place; /* what `place_of` gave there */
    const struct weft_buffer *destination;
    size_t bytes;
    uint64_t token, own_token; /* what is reported there, and here, if the transport ends it */
    bool attended;             /* both ends are likely to be waiting */
    bool lazy;                 /* for this call: offer the work to the other process, and do none */
    void *progress;            /* the transport's; null at first */
};

enum weft_fetch_result {
    WEFT_FETCH_DONE,
    WEFT_FETCH_DONE_AND_REPORTED, /* to the other process */
    WEFT_FETCH_UNDER_WAY,         /* it will be reported to both, and may have been already */
    WEFT_FETCH_PENDING,           /* call again */
    WEFT_FETCH_REFUSED,           /* send the bytes over a link instead */
};

enum {
    WEFT_RECORD_OVERHEAD = 96,
    WEFT_PAYLOAD_STEP = 256,
    WEFT_MOST_PAYLOAD = (64 << 10) - WEFT_PAYLOAD_STEP
};

struct weft_transport {
    /* Both are multiples of WEFT_PAYLOAD_STEP. A record adds up to WEFT_RECORD_OVERHEAD. */
    size_t (*largest_payload)(int process);
    size_t least_fragment; /* that is worth a record, if the largest is no smaller */

    /* Makes the one link from this lane to that process. Its first window may be empty. */
    void (*connect)(struct weft_link_writer *writer, int process, int lane);
    /* Opens a window with room for `span`; false while the reader is too far behind. */
    bool (*refill)(struct weft_link_writer *writer, size_t span);
    /* After a commit, if the writer's bell is armed for its lane. A record that may linger starts
     * a message, and others may be close behind it. */
    void (*notify)(struct weft_link_writer *writer, int lane, bool may_linger);

    /* Gives back a window that has been read to its end, and moves to the next. */
    void (*advance)(struct weft_link_reader *reader);
    /* Any thread may call this one. */
    void (*throttle)(const struct weft_link_reader *reader, bool on);

    /* One for each lane. */
    struct weft_tally *(*tallies_to)(int process);
    /* Reads that process's tallies for this one, as they were at some time after the first call
     * with this ticket, which starts as zero. False until they are known. */
    bool (*read_tallies)(int process, uint64_t *ticket, uint64_t counts[WEFT_LANES][2]);

    /* How a fetch names the buffer, which stays as it is meanwhile; zero if it cannot. */
    uint64_t (*place_of)(const struct weft_buffer *buffer);
    enum weft_fetch_result (*fetch)(struct weft_fetch *fetch);

    /* Tells a process that something here depends on it; `urgent`, that a thread is waiting. */
    void (*page)(int process, bool urgent);
};
