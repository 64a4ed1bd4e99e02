/* A lane is an independent slice of the engine: a link to and from each peer that uses it, and a
 * matcher. Its two halves have a guard each, since one thread often sends where another receives.
 * A thread inside a receive half may enter a send half, but never the other way round. */
#pragma once

#include "progress/guard.h"
#include "progress/matcher.h"
#include "transports/shm/node.h"

struct weft_send_half {
    struct weft_guard guard;
    struct weft_link *backlogged; /* outlets */
    unsigned lane;
};

struct weft_receive_half {
    struct weft_guard guard;

    /* Any thread reads these four, to see whether the lane has work. */
    _Atomic(struct weft_inlet *) inlets; /* only grows, at its head */
    ck_stack_t fetches;                  /* receives that are to copy from their senders */
    _Atomic bool has_chores;             /* something is gathering or settling */
    _Atomic uint32_t heartbeat;          /* moves whenever a thread serves the lane */

    uint64_t arrivals;
    struct weft_inlet *last_to_deliver;
    size_t scattered_slices;     /* of contexts whose home this is */
    size_t guest_slices;         /* of other contexts, that are matched here */
    uint64_t recent_guest;       /* the id of one such context, or WEFT_NO_CONTEXT */
    struct weft_context *recent; /* a context whose home this is, or null */
    struct weft_link *gathering; /* contexts: see route.h */
    struct weft_link *settling;  /* see sequence.c */
    struct weft_link *gate_keys; /* messages: see widen.c */
    struct weft_matcher matcher;
};

struct weft_lane {
    struct weft_send_half send;
    struct weft_receive_half receive;
    struct weft_guard routines; /* see routine.h; from inside, a thread may enter either half */
    struct weft_link *reminders;
    _Atomic bool has_reminders; /* for any thread; relaxed, as a hint to enter */
};

extern struct weft_lane weft_lanes[WEFT_LANES];

/* What all lanes share. It is read on every poll, and rarely written. */
extern struct weft_shared {
    alignas(2 * WEFT_CACHE_LINE) struct weft_doorway doorway;
    bool networked;              /* some peer is reached by the network */
    bool crowded;                /* the job has more processes here than CPUs */
    _Atomic uint64_t active;     /* lanes whose receive halves may ever have work */
    _Atomic uint64_t backlogged; /* lanes with sends that wait for room */
} weft_shared;

constexpr uint64_t WEFT_ALL_LANES = (UINT64_C(1) << WEFT_LANES) - 1;

static inline uint64_t weft_lane_bit(unsigned lane)
{
    return UINT64_C(1) << lane;
}

static inline unsigned weft_lane_number(const struct weft_receive_half *half)
{
    return half->matcher.label - 1U;
}

/* Relaxed: each lane's own atomics publish its work. */
static inline uint64_t weft_lanes_active(void)
{
    return atomic_load_explicit(&weft_shared.active, memory_order_relaxed);
}

static inline uint64_t weft_lanes_backlogged(void)
{
    return atomic_load_explicit(&weft_shared.backlogged, memory_order_relaxed);
}

static inline struct weft_inlet *weft_lane_inlets(struct weft_lane *lane)
{
    /* Acquire: pairs with the push in weft_inlet_adopt(). */
    return atomic_load_explicit(&lane->receive.inlets, memory_order_acquire);
}

/* Call after leaving a lane work that this thread may not come back for. */
static inline void weft_lane_announce(unsigned lane)
{
    /* Relaxed: the bell tolerates a late store. */
    if (weft_unlikely(!(weft_lanes_active() & weft_lane_bit(lane))))
        atomic_fetch_or_explicit(&weft_shared.active, weft_lane_bit(lane), memory_order_relaxed);
    /* The watcher looks for unfinished work before it sleeps. */
    if (!weft_thread_endpoint->watching)
        weft_bell_ring(weft_shared.doorway.bell, weft_lane_bit(lane));
}

/* Inside the half's guard, after a change to `gathering` or `settling`. */
static inline void weft_lane_update_chores(struct weft_receive_half *half)
{
    bool has_chores = half->gathering || half->settling;
    /* Relaxed: a hint to enter. */
    if (has_chores == atomic_load_explicit(&half->has_chores, memory_order_relaxed))
        return;
    atomic_store_explicit(&half->has_chores, has_chores, memory_order_relaxed);
    if (has_chores)
        weft_lane_announce(weft_lane_number(half));
}
