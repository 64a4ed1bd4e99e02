/* A thread claims an idle endpoint by exchanging `in_use`, or adds a new one to the list. */
#include "progress/endpoint.h"

#include "progress/guard.h"
#include "progress/request.h"
#include "util/fatal.h"

#include <pthread.h>
#include <string.h>

/* Or threads that each met a burst of messages would each keep its memory. */
enum { BLOCK_BYTES_KEPT = 512 << 10 };

thread_local struct weft_endpoint *weft_thread_endpoint;

static _Atomic(struct weft_endpoint *) newest;
static _Atomic uint32_t count;
static pthread_key_t exit_key;

struct weft_endpoint *weft_endpoints(void)
{
    /* Pairs with create(). Sequentially consistent, so that find_watcher() misses no sleeper. */
    return atomic_load(&newest);
}

static struct weft_endpoint *create(void)
{
    struct weft_endpoint *endpoint = weft_allocate_lines(sizeof *endpoint);
    /* Relaxed: the number need only be unique. */
    endpoint->mark = weft_guard_mark(atomic_fetch_add_explicit(&count, 1, memory_order_relaxed));
    atomic_init(&endpoint->in_use, true);
    endpoint->requests =
        (struct weft_pool){.object_bytes = sizeof(struct weft_request), .allowance = SIZE_MAX};
    for (int size = 0; size < WEFT_BLOCK_CLASSES; size++)
        endpoint->blocks[size] = (struct weft_pool){
            .object_bytes = (size_t)WEFT_SMALLEST_BLOCK << size, .allowance = BLOCK_BYTES_KEPT};
    endpoint->next = weft_endpoints();
    /* Sequentially consistent: pairs with weft_endpoints(). */
    while (!atomic_compare_exchange_weak(&newest, &endpoint->next, endpoint))
        continue;
    return endpoint;
}

static bool claim(struct weft_endpoint *endpoint)
{
    /* Acquire: pairs with detach(). */
    return !atomic_load_explicit(&endpoint->in_use, memory_order_relaxed) &&
           !atomic_exchange_explicit(&endpoint->in_use, true, memory_order_acquire);
}

WEFT_COLD struct weft_endpoint *weft_endpoint_attach(void)
{
    struct weft_endpoint *self = weft_endpoints();
    while (self && !claim(self))
        self = self->next;
    weft_thread_endpoint = self ? self : create();
    pthread_setspecific(exit_key, weft_thread_endpoint);
    return weft_thread_endpoint;
}

static void detach(void *endpoint)
{
    struct weft_endpoint *self = endpoint;
    weft_guards_disown(self);
    weft_thread_endpoint = nullptr;
    /* Release: pairs with claim(). */
    atomic_store_explicit(&self->in_use, false, memory_order_release);
}

void weft_endpoints_start(void)
{
    int error = pthread_key_create(&exit_key, detach);
    if (error)
        weft_fatal("cannot make a thread-specific key: %s", strerror(error));
}

void weft_endpoints_stop(void)
{
    for (struct weft_endpoint *endpoint = weft_endpoints(); endpoint; endpoint = endpoint->next) {
        weft_pool_clear(&endpoint->requests);
        for (int size = 0; size < WEFT_BLOCK_CLASSES; size++)
            weft_pool_clear(&endpoint->blocks[size]);
    }
}
