/* A space of messages among a group of processes.
 *
 * Its traffic starts on one lane, its home, which the low bits of its id name. Once threads meet
 * there, its tags are spread in slices over the other lanes: see widen.c for the sending side, and
 * route.h for the receiving side. */
#pragma once

#include "progress/lane.h"
#include "util/table.h"

enum { WEFT_SLICES = WEFT_LANES - 1, WEFT_HOME_MASK = 63 };

constexpr uint64_t WEFT_NO_CONTEXT = UINT64_MAX;

struct weft_context {
    /* Read on every operation, and rarely written. */
    struct weft_key key; /* the id, and this process's rank */
    const int *processes;
    struct weft_lane *home;
    _Atomic uint64_t widened; /* zero, or a generation: see widen.c */
    _Atomic uint64_t route;   /* see route.h */
    _Atomic bool spreading;   /* a stamped message has come */
    _Atomic(void *) owner;

    /* Inside the send guard of its home. */
    alignas(WEFT_CACHE_LINE) struct weft_endpoint *last_sender;
    int last_cpu;
    int crossings;

    struct weft_table_entry entry;
    struct weft_link departure; /* see context.c */

    /* Inside the receive guard of its home. */
    alignas(WEFT_CACHE_LINE) enum weft_ordering {
        WEFT_UNORDERED,
        WEFT_GATHERING,
        WEFT_SEQUENCED
    } ordering;
    bool shuffled; /* slices have moved since its messages were last in order */
    size_t staged; /* messages in sequencers */
    uint64_t exact_receives, exact_patience;
    struct weft_link *parked; /* requests that wait for the gathering to end */
    struct weft_link gathering;
};

static inline unsigned weft_home_of(uint64_t id)
{
    return id & WEFT_HOME_MASK;
}

static inline unsigned weft_slice_of(int tag)
{
    return (unsigned)tag % WEFT_SLICES;
}

/* Never the home, so that a thread which watches the home disturbs nobody. */
static inline unsigned weft_lane_of_slice(uint64_t id, unsigned slice)
{
    unsigned lane = weft_home_of(id) + 1 + slice;
    return lane < WEFT_LANES ? lane : lane - WEFT_LANES;
}

void weft_contexts_start(void);
void weft_contexts_stop(void);

/* Between weft_table_enter() and _leave(). Null if there is none, yet or any more. */
struct weft_context *weft_context_find(uint64_t id);

/* Inside the receive guard of the id's home, which keeps the result alive. */
struct weft_context *weft_context_find_at_home(struct weft_receive_half *home, uint64_t id);
