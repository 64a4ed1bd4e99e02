/* How a process is woken. It has one bell, which other processes can ring.
 *
 * A thread that is about to sleep reads `chimes`, arms the lanes it cares for, looks for work once
 * more, and sleeps on `chimes`. Whoever gives a lane work rings afterwards, which costs one load
 * of a line that is rarely written. The ringer has no fence between its work and that load, so
 * each may miss the other for as long as a store takes to leave a core. The sleeper bears that
 * cost: for a short time after arming, its sleeps are short. */
#pragma once

#include "transports/alarm.h"
#include "util/compiler.h"

struct weft_bell {
    alignas(2 * WEFT_CACHE_LINE) _Atomic uint64_t armed; /* a bit for each lane */
    struct weft_alarm chimes;
};

/* Call after the work. Relaxed, as above. */
static inline bool weft_bell_is_armed(const struct weft_bell *bell, uint64_t lanes)
{
    atomic_signal_fence(memory_order_seq_cst);
    return weft_unlikely(atomic_load_explicit(&bell->armed, memory_order_relaxed) & lanes);
}

static inline void weft_bell_ring(struct weft_bell *bell, uint64_t lanes)
{
    /* Relaxed: the exchange only elects one ringer to make the system call. */
    if (weft_bell_is_armed(bell, lanes) &&
        atomic_exchange_explicit(&bell->armed, 0, memory_order_relaxed))
        weft_alarm_sound(&bell->chimes);
}

/* ---- The pager, which calls the process's helper thread ----
 *
 * While work that needs this process keeps coming, the helper is alert: it looks in once a tick.
 * Otherwise it dozes. To page it costs a system call only if it dozes, or if the caller is waiting
 * and the helper is listening for such urgent pages. It dozes only after many ticks without a page,
 * so a caller that reads WANTED a moment too late is still served. */

enum { WEFT_HELPER_ALERT, WEFT_HELPER_WANTED, WEFT_HELPER_DOZING };

struct weft_pager {
    alignas(2 * WEFT_CACHE_LINE) _Atomic uint32_t state;
    struct weft_alarm pages; /* what the helper sleeps on */
    _Atomic bool listening;
    _Atomic int waiting_cpu; /* one more than an urgent caller's CPU, or zero; relaxed, as a hint */
};

/* Relaxed: each exchange elects one caller to wake the helper, and publishes nothing. */
static inline void weft_pager_call(struct weft_pager *pager, bool urgent)
{
    bool wake = atomic_load_explicit(&pager->state, memory_order_relaxed) != WEFT_HELPER_WANTED &&
                atomic_exchange_explicit(&pager->state, WEFT_HELPER_WANTED, memory_order_relaxed) ==
                    WEFT_HELPER_DOZING;
    if (urgent && atomic_load_explicit(&pager->listening, memory_order_relaxed))
        wake |= atomic_exchange_explicit(&pager->listening, false, memory_order_relaxed);
    if (wake)
        weft_alarm_sound(&pager->pages);
}
