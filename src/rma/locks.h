/* The locks of one target. They lie beside its memory, so that they serve both the origins that
 * reach it directly and, for the rest, its own server.
 *
 * `epochs` counts the shared holders, or has EXCLUSIVE. A direct origin that fails tries again. The
 * server instead parks the request and sets PARKED; whoever gives the lock back and clears that has
 * the server try again. A request that has waited a while insists, which sets WANTED. That turns
 * away those who do not insist yet, until somebody has taken the lock. So nobody starves, and a
 * writer that waits holds up no reader for long.
 *
 * Taking a lock acquires, and pairs with the release in giving it back. */
#pragma once

#include "util/compiler.h"
#include "util/futex.h"

#include <sched.h>
#include <stdatomic.h>

struct weft_win_locks {
    alignas(2 * WEFT_CACHE_LINE) _Atomic uint32_t epochs;
    _Atomic bool updating; /* items that the processor cannot update atomically */
};

enum { WEFT_LOCK_EXCLUSIVE = 1 << 30, WEFT_LOCK_WANTED = 1 << 29, WEFT_LOCK_PARKED = 1 << 28 };

constexpr int64_t WEFT_LOCK_PATIENCE = 2 * WEFT_MILLISECOND;

struct weft_lock_attempt {
    bool is_exclusive, insists, parks;
};

enum weft_lock_result { WEFT_LOCK_TAKEN, WEFT_LOCK_HELD, WEFT_LOCK_PROMISED };

static inline enum weft_lock_result weft_locks_try(struct weft_win_locks *locks,
                                                   struct weft_lock_attempt attempt)
{
    uint32_t marks =
        (attempt.insists ? WEFT_LOCK_WANTED : 0) | (attempt.parks ? WEFT_LOCK_PARKED : 0);
    uint32_t word = atomic_load_explicit(&locks->epochs, memory_order_relaxed), next;
    bool is_free;
    do {
        uint32_t holders = word & ~(uint32_t)(WEFT_LOCK_WANTED | WEFT_LOCK_PARKED);
        is_free = attempt.is_exclusive ? holders == 0 : holders != WEFT_LOCK_EXCLUSIVE;
        if (is_free && word & WEFT_LOCK_WANTED && !attempt.insists)
            return WEFT_LOCK_PROMISED;
        next = is_free ? (word & ~(uint32_t)WEFT_LOCK_WANTED) +
                             (attempt.is_exclusive ? WEFT_LOCK_EXCLUSIVE : 1)
                       : word | marks;
    } while (next != word &&
             !atomic_compare_exchange_weak_explicit(&locks->epochs, &word, next,
                                                    memory_order_acquire, memory_order_relaxed));
    return is_free ? WEFT_LOCK_TAKEN : WEFT_LOCK_HELD;
}

/* Returns whether the server must try again. */
static inline bool weft_locks_give_back(struct weft_win_locks *locks, bool is_exclusive)
{
    uint32_t word = atomic_fetch_sub_explicit(
        &locks->epochs, is_exclusive ? WEFT_LOCK_EXCLUSIVE : 1, memory_order_release);
    /* Relaxed: the server sets it again if it fails again. */
    return word & WEFT_LOCK_PARKED &&
           atomic_fetch_and_explicit(&locks->epochs, ~(uint32_t)WEFT_LOCK_PARKED,
                                     memory_order_relaxed) &
               WEFT_LOCK_PARKED;
}

static inline void weft_locks_begin_update(struct weft_win_locks *locks)
{
    while (atomic_exchange_explicit(&locks->updating, true, memory_order_acquire))
        sched_yield();
}

static inline void weft_locks_end_update(struct weft_win_locks *locks)
{
    atomic_store_explicit(&locks->updating, false, memory_order_release);
}
