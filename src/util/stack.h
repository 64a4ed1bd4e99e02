/* A lock-free queue for any number of producers and consumers: ConcurrencyKit's stack, only ever
 * emptied whole, which rules out ABA. A push releases and a take acquires. */
#pragma once

#include "util/sanitizer.h"

#include <ck_stack.h>

/* Loads that follow are ordered after the push. */
static inline void weft_stack_push(ck_stack_t *stack, ck_stack_entry_t *entry)
{
    weft_tsan_release(stack);
    weft_tsan_enter_library();
    ck_pr_fence_release();
    ck_stack_push_upmc(stack, entry);
    ck_pr_fence_atomic_load();
    weft_tsan_leave_library();
}

/* Sees every push that happened before the call. */
static inline bool weft_stack_seems_empty(ck_stack_t *stack)
{
    return ck_pr_load_ptr(&stack->head) == nullptr;
}

/* Ordered after an atomic read-modify-write that comes before it. */
static inline bool weft_stack_empty(ck_stack_t *stack)
{
    ck_pr_fence_atomic_load();
    return weft_stack_seems_empty(stack);
}

/* Everything pushed so far, newest first. */
static inline ck_stack_entry_t *weft_stack_take(ck_stack_t *stack)
{
    if (weft_stack_empty(stack))
        return nullptr;
    ck_stack_entry_t *entries = ck_stack_batch_pop_upmc(stack);
    ck_pr_fence_acquire();
    weft_tsan_acquire(stack);
    return entries;
}

/* Everything pushed so far, oldest first. */
static inline ck_stack_entry_t *weft_stack_take_in_order(ck_stack_t *stack)
{
    ck_stack_entry_t *reversed = nullptr;
    for (ck_stack_entry_t *entry = weft_stack_take(stack), *next; entry; entry = next) {
        next = entry->next;
        entry->next = reversed;
        reversed = entry;
    }
    return reversed;
}
