/* How a process is woken. It has one bell, which other processes can ring.
 *
 * A thread that is about to sleep reads `chimes`, arms the lanes it cares for, looks for work once
 * more, and sleeps on `chimes`. Whoever gives a lane work rings afterwards, which costs one load
 * of a line that is rarely written. The ringer has no fence between its work and that load, so
 * each may miss the other for as long as a store takes to leave a core. The sleeper bears that
 * cost: its first sleep after arming is short. */
#pragma once

#include "util/compiler.h"
#include "util/futex.h"

struct weft_bell {
    _Alignas(2 * WEFT_CACHE_LINE) _Atomic uint64_t armed; /* a bit for each lane */
    _Atomic uint32_t chimes;
};

static inline void weft_bell_strike(struct weft_bell *bell)
{
    /* Release: pairs with the sleeper's acquire of `chimes`. */
    atomic_fetch_add_explicit(&bell->chimes, 1, memory_order_release);
    weft_futex_wake(&bell->chimes);
}

static inline void weft_bell_ring(struct weft_bell *bell, uint64_t lanes)
{
    atomic_signal_fence(memory_order_seq_cst);
    /* Relaxed, as above. The exchange elects one ringer to make the system call. */
    if (weft_unlikely(atomic_load_explicit(&bell->armed, memory_order_relaxed) & lanes) &&
        atomic_exchange_explicit(&bell->armed, 0, memory_order_relaxed))
        weft_bell_strike(bell);
}
