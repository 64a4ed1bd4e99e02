/* The shared-memory transport: where things lie in the arena, and its table of operations. */
#include "transports/shm/shm.h"

#include "launch/job.h"
#include "util/fatal.h"

enum { MOST_PROCESSES = 8192 };

_Static_assert(sizeof(struct weft_mailbox) <= WEFT_PAGE, "a mailbox has one page");
_Static_assert(WEFT_LANES * sizeof(struct weft_tally) <= WEFT_PAGE, "so have a pair's tallies");

struct weft_mailbox *weft_shm_mailbox(int process)
{
    return weft_arena_at(WEFT_ARENA_FIXED + (uint64_t)process * WEFT_PAGE);
}

/* A pair's page is touched only once its threads spread over lanes. */
static struct weft_tally *tallies(int sender, int receiver)
{
    uint64_t page = (uint64_t)weft_job.size * (1 + (uint64_t)sender) + (uint64_t)receiver;
    return weft_arena_at(WEFT_ARENA_FIXED + page * WEFT_PAGE);
}

void weft_shm_page(int process, bool urgent)
{
    weft_pager_call(&weft_shm_mailbox(process)->pager, urgent);
}

size_t weft_shm_link_capacity(void)
{
    return weft_job.size <= 16 ? 512 << 10 : weft_job.size <= 64 ? 256 << 10 : 64 << 10;
}

/* In a small job, two such records fill the largest block. */
static size_t largest_payload(void)
{
    return weft_min(weft_shm_link_capacity() / 8, WEFT_MOST_PAYLOAD);
}

static const cpu_set_t *binding(int process)
{
    const struct weft_mailbox *mailbox = weft_shm_mailbox(process);
    /* Acquire: pairs with start(). */
    return atomic_load_explicit(&mailbox->started, memory_order_acquire) ? &mailbox->binding : NULL;
}

static void start(struct weft_transport_limits *limits)
{
    uint64_t size = (uint64_t)weft_job.size;
    if (size > MOST_PROCESSES)
        weft_fatal("%d ranks on one node are more than the limit of %d", weft_job.size,
                   MOST_PROCESSES);
    weft_arena_open(weft_job.shared_file, (size + size * size) * WEFT_PAGE);
    weft_single_copy_start();
    struct weft_mailbox *mailbox = weft_shm_mailbox(weft_job.rank);
    sched_getaffinity(0, sizeof mailbox->binding, &mailbox->binding);
    /* Release: pairs with binding(). */
    atomic_store_explicit(&mailbox->started, true, memory_order_release);
    *limits = (struct weft_transport_limits){
        .largest_payload = largest_payload(),
        .bell = &mailbox->bell,
        .pager = &mailbox->pager,
        .callers = &mailbox->callers,
        .fetchers = &mailbox->fetchers,
    };
}

static void stop(void)
{
    weft_single_copy_stop();
    weft_arena_close();
}

const struct weft_transport weft_shm_transport = {
    .start = start,
    .stop = stop,
    .connect = weft_shm_connect,
    .refill = weft_shm_refill,
    .disconnect = weft_shm_disconnect,
    .accept = weft_shm_accept,
    .advance = weft_shm_advance,
    .throttle = weft_shm_throttle,
    .tallies = tallies,
    .fetch = weft_single_copy_fetch,
    .assist = weft_single_copy_assist,
    .page = weft_shm_page,
    .binding = binding,
};
