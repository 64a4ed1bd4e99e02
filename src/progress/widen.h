/* The sending side of spreading a context over lanes. The protocol is in widen.c. */
#pragma once

#include "progress/context.h"
#include "progress/peer.h"

#ifdef __x86_64__
#include <x86intrin.h>
#endif

extern struct weft_clock {
    alignas(2 * WEFT_CACHE_LINE) bool is_tsc;
    alignas(2 * WEFT_CACHE_LINE) _Atomic uint64_t counter;
} weft_clock;

void weft_widen_start(void);
void weft_widen_init(struct weft_context *context);

/* Wide, but with no generation yet: no outlet is gated this far. */
constexpr uint64_t WEFT_WIDENING = UINT64_MAX;

/* Zero while the context is narrow. */
WEFT_INLINE uint64_t weft_widened(const struct weft_context *context)
{
    /* Acquire: pairs with every store in widen.c, so that a gate follows what that followed. */
    return atomic_load_explicit(&context->widened, memory_order_acquire);
}

/* Inside the home's send guard, off the fast path: widens a context that threads fight over. */
void weft_widen_observe(struct weft_endpoint *self, struct weft_context *context);

/* After posting a narrow send from outside the guard. */
void weft_widen_cover_late_send(struct weft_context *context);

WEFT_INLINE bool weft_widen_is_gated(const struct weft_outlet *outlet,
                                     const struct weft_context *context, uint64_t generation)
{
    /* Acquire: pairs with weft_widen_gate(). */
    return atomic_load_explicit(&outlet->gated[weft_home_of(context->key.context)],
                                memory_order_acquire) >= generation;
}

void weft_widen_gate(struct weft_endpoint *self, struct weft_outlet *outlet,
                     struct weft_context *context);

/* Greater than the stamp of every send that happened before this one, in any thread. Take it
 * before entering the guard: a send that is posted meanwhile goes behind this one. */
WEFT_INLINE uint64_t weft_stamp(struct weft_endpoint *self)
{
#ifdef __x86_64__
    if (weft_likely(weft_clock.is_tsc)) {
        /* Unlike rdtsc, this cannot run ahead of the load that ordered the threads. */
        unsigned cpu;
        return self->last_stamp = weft_max(__rdtscp(&cpu), self->last_stamp + 1);
    }
#endif
    (void)self;
    /* One variable's changes agree with happens-before. Acquire keeps this ahead of the entry, and
     * pairs with the fence that ends an earlier stamper's weft_stack_push(). */
    return atomic_fetch_add_explicit(&weft_clock.counter, 1, memory_order_acquire);
}
