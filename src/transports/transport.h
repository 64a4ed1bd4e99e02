/* What the engine asks of a way to move bytes. A transport knows nothing of matching or of MPI.
 * No operation waits for another thread or process. Any thread may call any of them, except that
 * one thread at a time uses each end of a link. */
#pragma once

#include "transports/record.h"

#include <sched.h>

enum { WEFT_LANES = 53 };

/* How many stamped messages one lane has accepted for one process. The sender counts a message
 * before its call returns; the receiver may read the counts at any time. */
struct weft_tally {
    _Alignas(WEFT_CACHE_LINE) _Atomic uint64_t counts[2];
};

/* A copy from another process's memory that needs no action by that process. */
struct weft_fetch {
    int process;
    uint64_t address;
    void *destination;
    size_t bytes;
    uint64_t token; /* what the other process's `assist` reports, if it ends the copy */
    bool lazy;      /* for this call: offer the work to the other process, and do none */
    void *progress; /* the transport's; NULL at first */
};

enum weft_fetch_result {
    WEFT_FETCH_DONE,
    WEFT_FETCH_DONE_AND_REPORTED,
    WEFT_FETCH_PENDING, /* call again */
    WEFT_FETCH_REFUSED, /* send the bytes over a link instead */
};

/* What a started transport offers. */
struct weft_transport_limits {
    size_t largest_payload; /* a multiple of 256; a record adds up to WEFT_RECORD_OVERHEAD */
    struct weft_bell *bell; /* this process's */
    struct weft_pager *pager;
    const _Atomic uint64_t *callers;  /* not zero while `accept` has something to give */
    const _Atomic uint32_t *fetchers; /* not zero while `assist` may have something to do */
};

enum { WEFT_RECORD_OVERHEAD = 96, WEFT_MOST_PAYLOAD = (64 << 10) - 256 };

struct weft_transport {
    void (*start)(struct weft_transport_limits *limits);
    void (*stop)(void);

    /* Makes the one link from this lane to that process. Its first window may be empty. */
    void (*connect)(struct weft_link_writer *writer, int process, int lane);
    /* Opens a window with room for `span`; false while the reader is too far behind. */
    bool (*refill)(struct weft_link_writer *writer, size_t span);
    void (*disconnect)(struct weft_link_writer *writer);

    /* Passes on each link that others have made since the last call; `adopt` copies it. */
    void (*accept)(void (*adopt)(const struct weft_link_reader *reader));
    /* Gives back a window that has been read to its end, and moves to the next. */
    void (*advance)(struct weft_link_reader *reader);
    /* Any thread may call this one. */
    void (*throttle)(const struct weft_link_reader *reader, bool on);

    /* One for each lane. This process is the sender or the receiver. */
    struct weft_tally *(*tallies)(int sender, int receiver);

    enum weft_fetch_result (*fetch)(struct weft_fetch *fetch);
    /* Does a share of the fetches from this process; false if there was none. */
    bool (*assist)(void (*report)(uint64_t token));

    /* Tells a process that something here depends on it; `urgent`, that a thread is waiting. */
    void (*page)(int process, bool urgent);

    /* The CPUs that a process of this node was bound to when it started; NULL until it has. */
    const cpu_set_t *(*binding)(int process);
};

extern const struct weft_transport weft_shm_transport;
