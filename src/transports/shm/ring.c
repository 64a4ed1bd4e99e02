/* A link in shared memory: a ring of blocks, each ending in a record that names the next.
 *
 * It starts as one page, and grows in block size while it is busy and in block count with the
 * reader's lag, up to a cap. After a lull it starts small again. Only the writer knows the ring's
 * shape. The reader counts the blocks that it has left, and the writer reuses those. A block of
 * bulk records is on offer: the reader may keep it (pocket.h), and says so before it counts it.
 * Neither ever waits for the other. */
#include "transports/shm/shm.h"

#include "launch/job.h"
#include "launch/peer_order.h"
#include "transports/shm/pocket.h"
#include "util/fatal.h"
#include "util/stack.h"

#include <stdlib.h>

/* A change of block costs cache misses, so on a busy link a block holds many records. A link is
 * busy once it has filled several blocks running, each within a short time. */
enum { BUSY_BLOCKS = 8, BUSY_BLOCK_BYTES = 16 << 10, BUSY_BLOCK_RECORDS = 8 };
constexpr int64_t BUSY_BLOCK_TIME = 50 * WEFT_MICROSECOND;
constexpr int64_t LULL = 20 * WEFT_MILLISECOND;

enum { PRIVATE_BYTES = 2 * BUSY_BLOCK_BYTES };

/* At the start of the link's first page, the rest of which is its first block. */
struct shared_link {
    uint64_t next_caller; /* these three are set before the link is announced */
    int process, lane;
    _Atomic bool throttle; /* by the reader */
    _Atomic bool starved;  /* by the writer: it wants a ring when a block comes back */

    /* By the reader. `kept` has a bit for each of the last 64 offers: all that can be in flight. */
    alignas(2 * WEFT_CACHE_LINE) _Atomic uint64_t blocks_left;
    _Atomic uint64_t kept;

    /* The reader's own copies, since the writer takes that line away whenever it looks. */
    alignas(2 * WEFT_CACHE_LINE) struct progress {
        uint64_t blocks_left, kept, offers_seen;
    } reader;
};

struct window_end {
    weft_record_head head;
    uint32_t offered_bytes; /* the size of this block, if the reader may keep it */
    uint64_t this_block, next_block;
};

struct block {
    struct block *next;
    uint64_t offset;
    size_t bytes;
    bool offered;
};

/* The writer's private state. */
struct ring {
    struct shared_link *shared;
    struct block *oldest, *newest; /* in flight; the newest is being written */
    struct block *spare;           /* of the present size */
    struct block *shelved;         /* that nobody had room for; they have no pages */
    size_t bytes_in_flight, bytes_spare;
    size_t block_bytes;
    uint64_t blocks_reclaimed, offers_answered;
    int64_t refill_time;
    unsigned quick_refills;
    ck_stack_entry_t entry;
};

static ck_stack_t rings; /* all that this process writes */

static struct block *new_block(uint64_t offset, size_t bytes)
{
    struct block *block = weft_allocate(sizeof *block);
    *block = (struct block){.offset = offset, .bytes = bytes};
    return block;
}

static void open_window(struct weft_link_writer *writer, struct block *block)
{
    struct ring *ring = writer->channel;
    block->next = nullptr;
    *(ring->newest ? &ring->newest->next : &ring->oldest) = block;
    ring->newest = block;
    ring->bytes_in_flight += block->bytes;
    writer->cursor = weft_arena_at(block->offset);
    weft_tsan_acquire_from_peers(writer->cursor);
    writer->limit = writer->cursor + block->bytes - WEFT_RECORD_ALIGNMENT;
    /* Relaxed: the end of the previous window publishes it. */
    atomic_store_explicit((weft_record_head *)writer->cursor, 0, memory_order_relaxed);
}

void weft_shm_connect(struct weft_link_writer *writer, int process, int lane)
{
    uint64_t offset = weft_arena_allocate(WEFT_PAGE);
    struct shared_link *shared = weft_arena_at(offset);
    shared->process = weft_job.rank;
    shared->lane = lane;

    struct weft_mailbox *mailbox = weft_shm_mailbox(process);
    struct ring *ring = weft_allocate_lines(sizeof *ring);
    *ring = (struct ring){.shared = shared, .block_bytes = WEFT_PAGE};
    weft_stack_push(&rings, &ring->entry);
    *writer = (struct weft_link_writer){
        .bell = &mailbox->bell, .throttle = &shared->throttle, .channel = ring};
    open_window(writer, new_block(offset + sizeof *shared, WEFT_PAGE - sizeof *shared));

    /* Release: pairs with the exchange in weft_shm_accept(). */
    uint64_t others = atomic_load_explicit(&mailbox->callers, memory_order_relaxed);
    do
        shared->next_caller = others;
    while (!atomic_compare_exchange_weak_explicit(&mailbox->callers, &others, offset,
                                                  memory_order_release, memory_order_relaxed));
}

/* A link of short records keeps a few blocks to itself, so that its thread shares nothing. */
static void retire_block(struct ring *ring, struct block *block)
{
    if (block->bytes == ring->block_bytes && ring->bytes_spare + block->bytes <= PRIVATE_BYTES) {
        block->next = ring->spare;
        ring->spare = block;
        ring->bytes_spare += block->bytes;
    } else if (block->bytes >= WEFT_PAGE &&
               weft_pocket_put(WEFT_SURPLUS, block->offset, block->bytes)) {
        free(block);
    } else {
        weft_arena_discard(block->offset, block->bytes);
        block->next = ring->shelved;
        ring->shelved = block;
    }
}

static void reclaim_blocks(struct ring *ring)
{
    /* Acquire: pairs with weft_shm_advance(), after which the reader does not touch the block. */
    uint64_t left = atomic_load_explicit(&ring->shared->blocks_left, memory_order_acquire);
    uint64_t kept = atomic_load_explicit(&ring->shared->kept, memory_order_relaxed);
    for (; ring->blocks_reclaimed < left; ring->blocks_reclaimed++) {
        struct block *block = ring->oldest;
        ring->oldest = block->next;
        ring->bytes_in_flight -= block->bytes;
        if (block->offered && kept >> ring->offers_answered++ % 64 & 1) {
            weft_pocket_count_loss(block->bytes);
            free(block);
        } else {
            retire_block(ring, block);
        }
    }
}

/* Small records stay out of the pocket, which threads share. */
static bool is_traded(size_t block_bytes, size_t span)
{
    return span > WEFT_BULK_BYTES && block_bytes > WEFT_PAGE;
}

static struct block *take_shelved(struct ring *ring)
{
    for (struct block **place = &ring->shelved, *block; (block = *place); place = &block->next) {
        if (block->bytes == ring->block_bytes) {
            *place = block->next;
            return block;
        }
    }
    return new_block(weft_arena_allocate(ring->block_bytes), ring->block_bytes);
}

static bool is_full(const struct ring *ring)
{
    return ring->bytes_in_flight + ring->block_bytes > weft_shm_link_capacity();
}

/* Null if the link is full. The block used last is the likeliest to be in a cache. */
static struct block *take_block(struct ring *ring, size_t span)
{
    size_t bytes = ring->block_bytes;
    bool reclaimed = is_full(ring);
    if (reclaimed)
        reclaim_blocks(ring);
    if (is_full(ring))
        return nullptr;
    uint64_t offset = is_traded(bytes, span) ? weft_pocket_take(WEFT_KEPT, bytes) : 0;
    if (offset)
        return new_block(offset, bytes);
    if (!reclaimed)
        reclaim_blocks(ring);
    struct block *block = ring->spare;
    if (block) {
        ring->spare = block->next;
        ring->bytes_spare -= bytes;
        return block;
    }
    offset = weft_pocket_take(WEFT_SURPLUS, bytes);
    return offset ? new_block(offset, bytes) : take_shelved(ring);
}

static void choose_block_size(struct ring *ring, size_t span)
{
    int64_t now = weft_nanoseconds(), filling_time = now - ring->refill_time;
    ring->refill_time = now;
    ring->quick_refills = filling_time < BUSY_BLOCK_TIME ? ring->quick_refills + 1 : 0;
    size_t wanted = span + WEFT_RECORD_ALIGNMENT;
    if (ring->quick_refills >= BUSY_BLOCKS)
        wanted = weft_max(wanted, weft_min(weft_max(BUSY_BLOCK_RECORDS * span, BUSY_BLOCK_BYTES),
                                           weft_shm_link_capacity() / 4));
    size_t bytes = filling_time > LULL ? WEFT_PAGE : ring->block_bytes;
    while (bytes < wanted)
        bytes *= 2;
    if (bytes == ring->block_bytes)
        return;

    struct block *outgrown = ring->spare;
    ring->block_bytes = bytes;
    ring->spare = nullptr;
    ring->bytes_spare = 0;
    for (struct block *next; outgrown; outgrown = next) {
        next = outgrown->next;
        retire_block(ring, outgrown);
    }
}

bool weft_shm_refill(struct weft_link_writer *writer, size_t span)
{
    struct ring *ring = writer->channel;
    choose_block_size(ring, span);
    struct block *full = ring->newest, *block = take_block(ring, span);
    bool starved = !block;
    /* Relaxed: the reader may miss it, so the engine looks again after a link has filled. */
    if (atomic_load_explicit(&ring->shared->starved, memory_order_relaxed) != starved)
        atomic_store_explicit(&ring->shared->starved, starved, memory_order_relaxed);
    if (starved)
        return false;

    struct window_end *end = (struct window_end *)writer->cursor;
    /* Takes the lines from the reader's cache all at once, without fetching them. Shorter records
     * fill a block too slowly to keep them, and longer ones do this as they are written. */
    if (span >= 2 * WEFT_CACHE_LINE && span <= WEFT_BULK_BYTES)
        memset(weft_arena_at(block->offset), 0, block->bytes);
    open_window(writer, block);
    full->offered = is_traded(full->bytes, span);
    end->offered_bytes = full->offered ? (uint32_t)full->bytes : 0;
    end->this_block = full->offset;
    end->next_block = block->offset;
    /* A block may come back to this process by way of others, where no sanitizer can follow. */
    weft_tsan_release_to_peers(weft_arena_at(full->offset));
    weft_tsan_enter_library(); /* for the same reason; the store's order still counts */
    weft_link_commit(end, WEFT_RECORD_WINDOW_END, 0);
    weft_tsan_leave_library();
    return true;
}

static void free_blocks(struct block *first)
{
    for (struct block *block = first, *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

void weft_shm_free_links(void)
{
    for (ck_stack_entry_t *entry = weft_stack_take(&rings), *next; entry; entry = next) {
        next = entry->next;
        struct ring *ring = weft_container_of(entry, struct ring, entry);
        free_blocks(ring->oldest);
        free_blocks(ring->spare);
        free_blocks(ring->shelved);
        free(ring);
    }
}

void weft_shm_accept(void (*adopt)(const struct weft_link_reader *reader))
{
    /* Acquire: pairs with the push in weft_shm_connect(). */
    uint64_t offset = atomic_exchange_explicit(&weft_shm_mailbox(weft_job.rank)->callers, 0,
                                               memory_order_acquire);
    while (offset) {
        struct shared_link *shared = weft_arena_at(offset);
        adopt(&(struct weft_link_reader){.cursor = (char *)(shared + 1),
                                         .transport = &weft_shm_transport,
                                         .channel = shared,
                                         .process = shared->process,
                                         .lane = shared->lane});
        offset = shared->next_caller;
    }
}

static void answer_offer(struct progress *progress, uint64_t block, size_t bytes)
{
    uint64_t bit = UINT64_C(1) << progress->offers_seen++ % 64;
    progress->kept =
        weft_pocket_put(WEFT_KEPT, block, bytes) ? progress->kept | bit : progress->kept & ~bit;
}

void weft_shm_advance(struct weft_link_reader *reader)
{
    struct shared_link *shared = reader->channel;
    const struct window_end *end = (const struct window_end *)weft_link_position(reader);
    /* Relaxed: see weft_link_position(). */
    atomic_store_explicit(&reader->cursor, weft_arena_at(end->next_block), memory_order_relaxed);
    uint64_t block = end->this_block;
    size_t offered_bytes = end->offered_bytes;
    weft_tsan_acquire_from_peers(weft_link_position(reader));
    weft_tsan_release_to_peers(weft_arena_at(block));
    if (offered_bytes)
        answer_offer(&shared->reader, block, offered_bytes);
    /* Relaxed: the count publishes it. */
    atomic_store_explicit(&shared->kept, shared->reader.kept, memory_order_relaxed);
    /* Release: pairs with reclaim_blocks(). */
    atomic_store_explicit(&shared->blocks_left, ++shared->reader.blocks_left, memory_order_release);
    /* Relaxed, and not fenced from the store: see weft_shm_refill(). */
    if (atomic_load_explicit(&shared->starved, memory_order_relaxed)) {
        weft_bell_ring(&weft_shm_mailbox(reader->process)->bell, UINT64_C(1) << reader->lane);
        weft_shm_page(reader->process, false);
    }
}

void weft_shm_throttle(const struct weft_link_reader *reader, bool on)
{
    struct shared_link *shared = reader->channel;
    /* Relaxed: it publishes nothing, and the writer may see it late. */
    atomic_store_explicit(&shared->throttle, on, memory_order_relaxed);
}
