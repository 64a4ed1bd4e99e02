/* Mutual exclusion for one half of a lane, where nobody waits and a regular user pays no atomic
 * instruction.
 *
 * The state is FREE, HELD, OWNED(e) or REVOKING(e). A thread enters by swapping FREE for HELD. One
 * that does so several times running leaves the guard OWNED by its endpoint e. From then on it
 * enters by setting e's own `busy` flag and reading the state, and leaves by clearing the flag and
 * reading the state again. Another thread takes the guard back by marking it REVOKING, issuing a
 * membarrier in place of the owner's fences, and reading `busy`: if clear, the guard is its to
 * hold; if set, the owner will see the mark. A count of grants in the state keeps a slow revoker
 * from taking a later ownership for the one that it marked.
 *
 * A thread that cannot enter posts its work to the inbox. Every entry drains the inbox first, so
 * work is done in the order in which threads handed it over. A poster pushes and then tries to
 * enter; a holder gives up the state and then looks at the inbox. So one of them drains it, or, if
 * posters would keep it there for ever, defers the rest to whoever polls next. */
#pragma once

#include "progress/endpoint.h"
#include "util/jitter.h"

struct weft_guard;

/* Does a posted item's work, inside the guard. */
typedef void weft_guard_handler(struct weft_endpoint *self, struct weft_guard *guard,
                                struct weft_item *item);

/* Makes pollers come to a guard that was left with items in its inbox. */
typedef void weft_guard_deferrer(struct weft_guard *guard);

struct weft_guard {
    alignas(2 * WEFT_CACHE_LINE) _Atomic uint64_t state;
    ck_stack_t inbox;
    unsigned number;
    _Atomic uint32_t patience; /* the streak that earns ownership */
    _Atomic(struct weft_endpoint *) owner;
    weft_guard_handler *handle;
    weft_guard_deferrer *defer;

    /* The rest belongs to whoever is inside. */
    struct weft_endpoint *last_holder;
    uint32_t streak; /* its entries in a row */
    uint32_t grants;
};

enum { WEFT_GUARD_FREE, WEFT_GUARD_HELD, WEFT_GUARD_OWNED, WEFT_GUARD_REVOKING };

static inline uint32_t weft_guard_mark(uint32_t endpoint_number)
{
    return endpoint_number << 2 | WEFT_GUARD_OWNED;
}

void weft_guards_start(void);
void weft_guard_init(struct weft_guard *guard, weft_guard_handler *handle,
                     weft_guard_deferrer *defer);

bool weft_guard_acquire(struct weft_endpoint *self, struct weft_guard *guard);
void weft_guard_release(struct weft_endpoint *self, struct weft_guard *guard);
void weft_guard_give_way(struct weft_endpoint *self, struct weft_guard *guard);

/* From inside, but not from the guard's own `handle`. */
void weft_guard_drain(struct weft_endpoint *self, struct weft_guard *guard);

/* Relaxed: an owner's right to enter dates from its own grant. */
WEFT_INLINE bool weft_guard_is_mine(const struct weft_endpoint *self, struct weft_guard *guard)
{
    return (uint32_t)atomic_load_explicit(&guard->state, memory_order_relaxed) == self->mark;
}

WEFT_INLINE void weft_guard_leave_as_owner(struct weft_endpoint *self, struct weft_guard *guard)
{
    /* Release: pairs with the revoker's acquire. Its membarrier completes the compiler's fence. */
    atomic_store_explicit(&self->busy[guard->number], false, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (weft_unlikely(!weft_guard_is_mine(self, guard)))
        weft_guard_give_way(self, guard);
}

/* Succeeds only for the owner, and only if nothing was posted. */
WEFT_INLINE bool weft_guard_enter_as_owner(struct weft_endpoint *self, struct weft_guard *guard)
{
    /* Relaxed: a revoker's membarrier completes the compiler's fence. */
    atomic_store_explicit(&self->busy[guard->number], true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    weft_race_window();
    if (weft_likely(weft_guard_is_mine(self, guard) && weft_stack_seems_empty(&guard->inbox)))
        return true;
    weft_guard_leave_as_owner(self, guard);
    return false;
}

/* False if another thread is inside. A thread never enters a guard that it is already in. */
WEFT_INLINE bool weft_guard_enter(struct weft_endpoint *self, struct weft_guard *guard)
{
    return weft_guard_enter_as_owner(self, guard) || weft_guard_acquire(self, guard);
}

WEFT_INLINE void weft_guard_leave(struct weft_endpoint *self, struct weft_guard *guard)
{
    /* Relaxed: this thread stored it. */
    if (weft_likely(atomic_load_explicit(&self->busy[guard->number], memory_order_relaxed)))
        weft_guard_leave_as_owner(self, guard);
    else
        weft_guard_release(self, guard);
}

/* After a push on the inbox: drains it, or makes sure that another thread will. */
void weft_guard_nudge(struct weft_endpoint *self, struct weft_guard *guard);

/* A hint: whether entering would cost another thread its ownership. */
bool weft_guard_is_anothers(const struct weft_endpoint *self, struct weft_guard *guard);

/* For a thread that is about to stop running, so that others need not revoke what it owns. */
void weft_guards_disown(struct weft_endpoint *self);
