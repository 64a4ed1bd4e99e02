/* The slow paths of the protocol in guard.h. Every change of state is sequentially consistent: it
 * hands over what the guard protects, and is ordered against pushes on the inbox. */
#include "progress/guard.h"

#include "util/fatal.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <string.h>

enum { LEAST_PATIENCE = 2, MOST_PATIENCE = 1024, MOST_DRAINS = 8, KIND_MASK = 3 };

static struct weft_guard *guards[WEFT_GUARDS];
static unsigned guard_count;
static bool can_revoke;

void weft_guards_start(void)
{
    can_revoke = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void weft_guard_init(struct weft_guard *guard, weft_guard_handler *handle,
                     weft_guard_deferrer *defer)
{
    guard->number = guard_count;
    guard->handle = handle;
    guard->defer = defer;
    atomic_init(&guard->patience, LEAST_PATIENCE);
    guards[guard_count++] = guard;
}

static bool change(struct weft_guard *guard, uint64_t from, uint64_t to)
{
    return atomic_compare_exchange_strong(&guard->state, &from, to);
}

static bool names(uint64_t state, const struct weft_endpoint *endpoint)
{
    return ((uint32_t)state | 1) == (endpoint->mark | 1);
}

/* Revocation costs microseconds, so each one makes ownership harder to earn. Relaxed: a hint. */
static uint32_t patience_of(struct weft_guard *guard)
{
    return atomic_load_explicit(&guard->patience, memory_order_relaxed);
}

static void set_patience(struct weft_guard *guard, size_t patience)
{
    patience = weft_min(weft_max(patience, LEAST_PATIENCE), MOST_PATIENCE);
    atomic_store_explicit(&guard->patience, (uint32_t)patience, memory_order_relaxed);
}

static bool take_revoked(struct weft_guard *guard, uint64_t revoking)
{
    if (!change(guard, revoking, WEFT_GUARD_HELD))
        return false;
    set_patience(guard, (size_t)patience_of(guard) * 8);
    guard->streak = 0;
    return true;
}

static bool revoke_from_owner(struct weft_guard *guard, uint64_t revoking)
{
    /* Relaxed: the state published it. If it is of a later grant, the final change fails. */
    struct weft_endpoint *owner = atomic_load_explicit(&guard->owner, memory_order_relaxed);
    weft_race_window();
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0)
        weft_fatal("membarrier worked at start-up, but now fails: %s", strerror(errno));
    /* Acquire: pairs with weft_guard_leave_as_owner(). */
    if (atomic_load_explicit(&owner->busy[guard->number], memory_order_acquire))
        return false;
    weft_race_window();
    return take_revoked(guard, revoking);
}

/* After false, some other thread will look at the inbox. */
static bool hold(struct weft_endpoint *self, struct weft_guard *guard)
{
    for (;;) {
        uint64_t state = atomic_load(&guard->state);
        switch (state & KIND_MASK) {
        case WEFT_GUARD_HELD:
            return false;
        case WEFT_GUARD_REVOKING:
            return names(state, self) && take_revoked(guard, state);
        default:
            if (state == WEFT_GUARD_FREE || names(state, self)) {
                if (change(guard, state, WEFT_GUARD_HELD))
                    return true;
            } else if (change(guard, state, state | WEFT_GUARD_REVOKING)) {
                return revoke_from_owner(guard, state | WEFT_GUARD_REVOKING);
            }
        }
    }
}

void weft_guard_drain(struct weft_endpoint *self, struct weft_guard *guard)
{
    ck_stack_entry_t *entry = weft_stack_take_in_order(&guard->inbox);
    for (ck_stack_entry_t *next; entry; entry = next) {
        next = entry->next;
        weft_race_window();
        guard->handle(self, guard, weft_item_of(entry));
    }
}

WEFT_NOINLINE bool weft_guard_acquire(struct weft_endpoint *self, struct weft_guard *guard)
{
    if (!hold(self, guard))
        return false;
    if (guard->last_holder != self) {
        guard->last_holder = self;
        guard->streak = 0;
    }
    guard->streak++;
    weft_guard_drain(self, guard);
    weft_race_window();
    return true;
}

static uint64_t state_on_leaving(struct weft_endpoint *self, struct weft_guard *guard)
{
    if (guard->streak < patience_of(guard) || guard->last_holder != self || !can_revoke)
        return WEFT_GUARD_FREE;
    /* Relaxed: the state publishes it. */
    atomic_store_explicit(&guard->owner, self, memory_order_relaxed);
    self->owned[guard->number / 64] |= UINT64_C(1) << guard->number % 64;
    return (uint64_t)++guard->grants << 32 | self->mark;
}

WEFT_NOINLINE void weft_guard_release(struct weft_endpoint *self, struct weft_guard *guard)
{
    for (int drains = 0;; drains++) {
        atomic_exchange(&guard->state, state_on_leaving(self, guard));
        weft_race_window();
        if (weft_stack_empty(&guard->inbox))
            return;
        if (drains == MOST_DRAINS) {
            guard->defer(guard);
            return;
        }
        if (!hold(self, guard))
            return;
        weft_guard_drain(self, guard);
    }
}

WEFT_NOINLINE void weft_guard_give_way(struct weft_endpoint *self, struct weft_guard *guard)
{
    uint64_t state = atomic_load(&guard->state);
    if ((state & KIND_MASK) == WEFT_GUARD_REVOKING && names(state, self) &&
        take_revoked(guard, state))
        weft_guard_release(self, guard);
}

void weft_guard_nudge(struct weft_endpoint *self, struct weft_guard *guard)
{
    if (weft_guard_acquire(self, guard))
        weft_guard_release(self, guard);
}

bool weft_guard_is_anothers(const struct weft_endpoint *self, struct weft_guard *guard)
{
    /* Relaxed: a hint. */
    uint64_t state = atomic_load_explicit(&guard->state, memory_order_relaxed);
    return state != WEFT_GUARD_FREE && !names(state, self);
}

static void disown(struct weft_endpoint *self, struct weft_guard *guard)
{
    uint64_t state = atomic_load(&guard->state);
    /* If this fails, a revoker is at work, and will find `busy` clear. */
    if ((uint32_t)state == self->mark && change(guard, state, WEFT_GUARD_FREE))
        set_patience(guard, patience_of(guard) / 2);
}

void weft_guards_disown(struct weft_endpoint *self)
{
    for (unsigned word = 0; word < weft_length_of(self->owned); word++) {
        weft_for_each_bit(bit, self->owned[word])
            disown(self, guards[64 * word + bit]);
        self->owned[word] = 0;
    }
}
