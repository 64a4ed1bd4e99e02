/* Large messages in one copy, by process_vm_readv, and with both processes copying when they can.
 *
 * The fetcher describes the copy in the mailbox of the process that it reads, and claims chunks
 * from the front. Idle threads of that process claim from the back and write them across. A claim
 * is a compare-and-swap on `unclaimed`; the description is read only after a claim, and stands
 * until every claimed chunk is counted in `finished`. The fetcher never depends on being helped.
 * Whoever counts the last chunk knows that the copy is over; if that is the process being read, it
 * needs no word from the fetcher, which may be computing. */
#include "transports/shm/shm.h"

#include "launch/job.h"
#include "launch/peer_order.h"
#include "util/fatal.h"
#include "util/sanitizer.h"
#include "util/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/uio.h>

enum reach { UNTRIED, REACHABLE, UNREACHABLE };
enum direction { READ, WRITE };

enum { SMALLEST_CHUNK = 32 << 10, LARGEST_CHUNK = 1 << 20 };

constexpr uint64_t ONE_FAILURE = UINT64_C(1) << 32;

static uint64_t identity;
static _Atomic unsigned char
    *reaches; /* by process; relaxed, since any thread would find the same */

void weft_single_copy_start(void)
{
    reaches = weft_allocate_zeroed((size_t)weft_job.size, sizeof *reaches);
    if (getrandom(&identity, sizeof identity, GRND_NONBLOCK) != sizeof identity)
        identity = (uint64_t)weft_nanoseconds();
    struct weft_mailbox *mailbox = weft_shm_mailbox(weft_job.rank);
    mailbox->pid = getpid();
    mailbox->identity = identity;
    mailbox->identity_address = (uintptr_t)&identity;
    /* Under Yama, only this lets sibling ranks in. Elsewhere it fails, and is not needed. */
    if (weft_job.launcher && weft_settings.single_copy == WEFT_SINGLE_COPY_AUTO)
        prctl(PR_SET_PTRACER, weft_job.launcher);
}

void weft_single_copy_stop(void)
{
    free((void *)reaches);
}

static bool copy_across(enum direction direction, int process, void *here, uint64_t there,
                        size_t bytes)
{
    if (process == weft_job.rank) {
        void *other = (void *)(uintptr_t)there;
        weft_tsan_begin_copy();
        memcpy(direction == READ ? here : other, direction == READ ? other : here, bytes);
        weft_tsan_end_copy();
        return true;
    }
    pid_t pid = weft_shm_mailbox(process)->pid;
    /* The kernel moves under 2 GiB in a call. */
    for (size_t done = 0; done < bytes;) {
        struct iovec local = {(char *)here + done, bytes - done};
        struct iovec remote = {(void *)(uintptr_t)(there + done), bytes - done};
        /* Not the C library's wrappers: a sanitizer would watch this side of an order that runs
         * through the other process. */
        long moved = syscall(direction == READ ? SYS_process_vm_readv : SYS_process_vm_writev, pid,
                             &local, 1UL, &remote, 1UL, 0UL);
        if (moved <= 0)
            return false;
        done += (size_t)moved;
    }
    return true;
}

/* Reading the identity shows both that the kernel allows it, and that the pid means the same
 * process here, which it does not across pid namespaces. */
static bool is_reachable(int process)
{
    enum reach reach = atomic_load_explicit(&reaches[process], memory_order_relaxed);
    if (reach == UNTRIED) {
        const struct weft_mailbox *mailbox = weft_shm_mailbox(process);
        uint64_t seen = 0;
        bool works = weft_settings.single_copy == WEFT_SINGLE_COPY_AUTO &&
                     copy_across(READ, process, &seen, mailbox->identity_address, sizeof seen) &&
                     seen == mailbox->identity;
        reach = works ? REACHABLE : UNREACHABLE;
        atomic_store_explicit(&reaches[process], reach, memory_order_relaxed);
    }
    return reach == REACHABLE;
}

static size_t chunk_bytes(size_t bytes)
{
    size_t share = weft_round_up(bytes / 4, WEFT_PAGE);
    return weft_min(weft_max(share, SMALLEST_CHUNK), LARGEST_CHUNK);
}

static uint32_t chunk_count(size_t bytes)
{
    return (uint32_t)((bytes - 1) / chunk_bytes(bytes) + 1);
}

static bool claim_chunk(struct weft_shared_copy *copy, enum direction direction, uint32_t *chunk)
{
    uint64_t range = atomic_load_explicit(&copy->unclaimed, memory_order_relaxed), rest;
    do {
        uint32_t first = (uint32_t)range, end = (uint32_t)(range >> 32);
        if (first == end)
            return false;
        *chunk = direction == READ ? first : end - 1;
        rest = direction == READ ? range + 1 : range - (UINT64_C(1) << 32);
        /* Acquire: pairs with the release in share_copy(). */
    } while (!atomic_compare_exchange_weak_explicit(&copy->unclaimed, &range, rest,
                                                    memory_order_acquire, memory_order_relaxed));
    return true;
}

enum share { NO_CHUNK, SOME_CHUNKS, LAST_CHUNK };

/* `source` is the process being read. After LAST_CHUNK, the copy has succeeded and `*token` is its
 * token. */
static enum share copy_chunks(struct weft_shared_copy *copy, enum direction direction, int source,
                              uint64_t *token)
{
    enum share share = NO_CHUNK;
    for (uint32_t chunk; share != LAST_CHUNK && claim_chunk(copy, direction, &chunk);) {
        size_t step = chunk_bytes(copy->bytes), offset = chunk * step;
        size_t bytes = weft_min(step, copy->bytes - offset);
        uint64_t from = copy->source + offset, to = copy->destination + offset;
        bool copied =
            direction == READ
                ? copy_across(READ, source, (void *)(uintptr_t)to, from, bytes)
                : is_reachable(copy->fetcher) &&
                      copy_across(WRITE, copy->fetcher, (void *)(uintptr_t)from, to, bytes);
        uint64_t step_done = copied ? 1 : 1 + ONE_FAILURE, all_done = chunk_count(copy->bytes);
        *token = copy->token;
        weft_tsan_release_to_peers(copy);
        /* Pairs with itself, and with finish_shared_copy(): the count publishes the chunk. */
        uint64_t done = atomic_fetch_add_explicit(&copy->finished, step_done, memory_order_acq_rel);
        share = done + step_done == all_done ? LAST_CHUNK : SOME_CHUNKS;
    }
    return share;
}

/* Returns null if the mailbox has no room. */
static struct weft_shared_copy *share_copy(const struct weft_fetch *fetch)
{
    struct weft_mailbox *mailbox = weft_shm_mailbox(fetch->process);
    for (size_t index = 0; index < weft_length_of(mailbox->copies); index++) {
        struct weft_shared_copy *copy = &mailbox->copies[index];
        /* Acquire: pairs with the release in finish_shared_copy(). */
        if (atomic_exchange_explicit(&copy->taken, true, memory_order_acquire))
            continue;
        weft_tsan_acquire_from_peers(copy);
        copy->fetcher = weft_job.rank;
        copy->source = fetch->place;
        copy->destination = (uintptr_t)fetch->destination->base;
        copy->bytes = fetch->bytes;
        copy->token = fetch->token;
        copy->fetcher_was_last = false;
        atomic_store_explicit(&copy->finished, 0, memory_order_relaxed);
        /* Release: publishes all the above to claim_chunk(). `fetchers` is only a hint. */
        atomic_store_explicit(&copy->unclaimed, (uint64_t)chunk_count(fetch->bytes) << 32,
                              memory_order_release);
        atomic_fetch_add_explicit(&mailbox->fetchers, 1, memory_order_relaxed);
        weft_bell_ring(&mailbox->bell, UINT64_MAX);
        return copy;
    }
    return nullptr;
}

static enum weft_fetch_result fetch_alone(const struct weft_fetch *fetch)
{
    return copy_across(READ, fetch->process, fetch->destination->base, fetch->place, fetch->bytes)
               ? WEFT_FETCH_DONE
               : WEFT_FETCH_REFUSED;
}

static enum weft_fetch_result finish_shared_copy(const struct weft_fetch *fetch)
{
    struct weft_shared_copy *copy = fetch->progress;
    /* Acquire: pairs with the count in copy_chunks(). */
    uint64_t finished = atomic_load_explicit(&copy->finished, memory_order_acquire);
    if ((uint32_t)finished < chunk_count(fetch->bytes))
        return WEFT_FETCH_PENDING;
    bool reported = !copy->fetcher_was_last;
    atomic_fetch_sub_explicit(&weft_shm_mailbox(fetch->process)->fetchers, 1, memory_order_relaxed);
    /* Release: pairs with the next share_copy(). */
    atomic_store_explicit(&copy->taken, false, memory_order_release);
    if (finished >= ONE_FAILURE)
        return fetch_alone(fetch);
    return reported ? WEFT_FETCH_DONE_AND_REPORTED : WEFT_FETCH_DONE;
}

enum weft_fetch_result weft_single_copy_fetch(struct weft_fetch *fetch)
{
    if (!fetch->progress) {
        /* Two ends that both attend are faster with fragments, whose two copies overlap. */
        if ((fetch->attended && fetch->process != weft_job.rank) || fetch->destination->layout ||
            !is_reachable(fetch->process))
            return WEFT_FETCH_REFUSED;
        if (fetch->lazy || chunk_count(fetch->bytes) > 1)
            fetch->progress = share_copy(fetch);
    }
    if (fetch->lazy)
        return WEFT_FETCH_PENDING;
    struct weft_shared_copy *copy = fetch->progress;
    if (!copy)
        return fetch_alone(fetch);
    uint64_t token;
    if (copy_chunks(copy, READ, fetch->process, &token) == LAST_CHUNK)
        copy->fetcher_was_last = true;
    return finish_shared_copy(fetch);
}

bool weft_shm_assist(void (*report)(uint64_t token))
{
    struct weft_mailbox *mailbox = weft_shm_mailbox(weft_job.rank);
    bool any = false;
    for (size_t index = 0; index < weft_length_of(mailbox->copies); index++) {
        uint64_t token;
        enum share share = copy_chunks(&mailbox->copies[index], WRITE, weft_job.rank, &token);
        if (share == LAST_CHUNK)
            report(token);
        any |= share != NO_CHUNK;
    }
    return any;
}
