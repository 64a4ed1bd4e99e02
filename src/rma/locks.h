/* The locks of one target. They lie beside its memory, so that they serve both the origins that
 * reach it directly and, for the rest, its own server.
 *
 * `epochs` counts the shared holders, or has EXCLUSIVE. Nobody queues: an origin that fails tries
 * again, so one that waits holds up no other for long. Once it has waited a while it insists, which
 * sets WANTED; that turns away those who do not insist yet, until somebody has taken the lock.
 * Taking a lock acquires, and pairs with the release in giving it back. */
#pragma once

#include "util/compiler.h"

#include <sched.h>
#include <stdatomic.h>

struct weft_win_locks {
    _Alignas(2 * WEFT_CACHE_LINE) _Atomic uint32_t epochs;
    _Atomic bool updating; /* items that the processor cannot update atomically */
};

enum { WEFT_LOCK_EXCLUSIVE = 1 << 30, WEFT_LOCK_WANTED = 1 << 29 };

static inline bool weft_locks_try(struct weft_win_locks *locks, bool is_exclusive, bool insists)
{
    uint32_t word = atomic_load_explicit(&locks->epochs, memory_order_relaxed), next;
    bool is_free;
    do {
        if (word & WEFT_LOCK_WANTED && !insists)
            return false;
        uint32_t holders = word & ~(uint32_t)WEFT_LOCK_WANTED;
        is_free = is_exclusive ? holders == 0 : holders != WEFT_LOCK_EXCLUSIVE;
        if (!is_free && !insists)
            return false;
        next =
            is_free ? holders + (is_exclusive ? WEFT_LOCK_EXCLUSIVE : 1) : word | WEFT_LOCK_WANTED;
    } while (!atomic_compare_exchange_weak_explicit(&locks->epochs, &word, next,
                                                    memory_order_acquire, memory_order_relaxed));
    return is_free;
}

static inline void weft_locks_give_back(struct weft_win_locks *locks, bool is_exclusive)
{
    atomic_fetch_sub_explicit(&locks->epochs, is_exclusive ? WEFT_LOCK_EXCLUSIVE : 1,
                              memory_order_release);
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
