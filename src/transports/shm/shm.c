/* The shared-memory transport: where things lie in the arena, and its table of operations. */
#include "transports/shm/shm.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "util/fatal.h"

static_assert(sizeof(struct weft_mailbox) <= WEFT_PAGE, "a mailbox has one page");
static_assert(WEFT_LANES * sizeof(struct weft_tally) <= WEFT_PAGE, "so have a pair's tallies");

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

static struct weft_tally *tallies_to(int process)
{
    return tallies(weft_job.rank, process);
}

// NOLINTNEXTLINE(readability-non-const-parameter): others write the ticket
static bool read_tallies(int process, uint64_t *, uint64_t counts[WEFT_LANES][2])
{
    weft_tallies_read(tallies(process, weft_job.rank), counts);
    return true;
}

static void notify(struct weft_link_writer *writer, int lane, bool)
{
    weft_bell_ring(writer->bell, UINT64_C(1) << lane);
}

static uint64_t place_of(const struct weft_buffer *buffer)
{
    return buffer->layout ? 0 : (uintptr_t)buffer->base;
}

void weft_shm_page(int process, bool urgent)
{
    struct weft_pager *pager = &weft_shm_mailbox(process)->pager;
    if (urgent)
        atomic_store_explicit(&pager->waiting_cpu, 1 + sched_getcpu(), memory_order_relaxed);
    weft_pager_call(pager, urgent);
}

size_t weft_shm_link_capacity(void)
{
    return weft_job.size <= 16 ? 512 << 10 : weft_job.size <= 64 ? 256 << 10 : 64 << 10;
}

/* In a small job, two such records fill the largest block. */
static size_t largest_payload(int)
{
    return weft_min(weft_shm_link_capacity() / 8, WEFT_MOST_PAYLOAD);
}

const cpu_set_t *weft_shm_binding(int process)
{
    const struct weft_mailbox *mailbox = weft_shm_mailbox(process);
    /* Acquire: pairs with weft_shm_start(). */
    return atomic_load_explicit(&mailbox->started, memory_order_acquire) ? &mailbox->binding
                                                                         : nullptr;
}

struct weft_doorway weft_shm_start(void)
{
    uint64_t size = (uint64_t)weft_job.size;
    if (size > WEFT_SHM_MOST_PROCESSES)
        weft_fatal("%d ranks on one node are more than the limit of %d", weft_job.size,
                   WEFT_SHM_MOST_PROCESSES);
    weft_arena_open(weft_job.shared_file, weft_directory_bytes(), (size + size * size) * WEFT_PAGE);
    weft_single_copy_start();
    struct weft_mailbox *mailbox = weft_shm_mailbox(weft_job.rank);
    sched_getaffinity(0, sizeof mailbox->binding, &mailbox->binding);
    /* Release: pairs with weft_shm_binding(). */
    atomic_store_explicit(&mailbox->started, true, memory_order_release);
    return (struct weft_doorway){
        .bell = &mailbox->bell,
        .pager = &mailbox->pager,
        .callers = &mailbox->callers,
        .fetchers = &mailbox->fetchers,
    };
}

void weft_shm_stop(void)
{
    weft_shm_free_links();
    weft_single_copy_stop();
    weft_arena_close();
}

const struct weft_transport weft_shm_transport = {
    .largest_payload = largest_payload,
    .least_fragment = 16 << 10,
    .connect = weft_shm_connect,
    .refill = weft_shm_refill,
    .notify = notify,
    .advance = weft_shm_advance,
    .throttle = weft_shm_throttle,
    .tallies_to = tallies_to,
    .read_tallies = read_tallies,
    .place_of = place_of,
    .fetch = weft_single_copy_fetch,
    .page = weft_shm_page,
};
