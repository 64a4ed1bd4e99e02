#include "progress/request.h"

#include "progress/sleep.h"

/* Relaxed throughout: it only tells the last thread when to stop polling. */
static _Atomic long abandoned_sends;

struct weft_request *weft_request_create(void)
{
    struct weft_request *request = weft_request_new(weft_self(), WEFT_ROLE_NONE,
                                                    (struct weft_key){0}, &(struct weft_buffer){0});
    weft_request_poll_at(request, 0);
    return request;
}

void weft_request_complete(struct weft_request *request)
{
    weft_request_finish(request);
}

struct weft_request *weft_errand_new(struct weft_endpoint *self, enum weft_role role,
                                     struct weft_key key)
{
    struct weft_request *errand = weft_request_new(self, role, key, &(struct weft_buffer){0});
    /* Relaxed: see weft_request_new(). */
    atomic_store_explicit(&errand->state, WEFT_REQUEST_ERRAND, memory_order_relaxed);
    return errand;
}

static void count_abandoned(const struct weft_request *request, long change)
{
    if (request->task.role == WEFT_ROLE_SEND)
        atomic_fetch_add_explicit(&abandoned_sends, change, memory_order_relaxed);
}

void weft_request_abandon(struct weft_request *request)
{
    count_abandoned(request, 1);
    uintptr_t state = WEFT_REQUEST_PENDING;
    /* Pairs both ways with the exchange in weft_request_finish(). */
    if (!atomic_compare_exchange_strong_explicit(&request->state, &state, WEFT_REQUEST_ABANDONED,
                                                 memory_order_acq_rel, memory_order_acquire))
        weft_request_pass_on(request, WEFT_REQUEST_ABANDONED);
}

WEFT_NOINLINE void weft_request_pass_on(struct weft_request *request, uintptr_t old_state)
{
    if (old_state > WEFT_REQUEST_ERRAND) {
        weft_sleep_notify((struct weft_endpoint *)old_state, request);
        return;
    }
    if (old_state == WEFT_REQUEST_ABANDONED)
        count_abandoned(request, -1);
    weft_request_release(request);
}

bool weft_abandoned_sends_remain(void)
{
    return atomic_load_explicit(&abandoned_sends, memory_order_relaxed) != 0;
}
