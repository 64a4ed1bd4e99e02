/* A link in shared memory: a ring of blocks, each ending in a record that names the next.
 *
 * It starts as one page, and grows in block size with the records and in block count with the
 * reader's lag, up to a cap. Only the writer knows the ring's shape. The reader counts the blocks
 * that it has left, and the writer reuses those. Neither ever waits for the other. */
#include "transports/shm/shm.h"

#include "launch/job.h"
#include "util/fatal.h"

#include <stdlib.h>

enum { BUSY_BLOCKS = 64, BUSY_BLOCK_BYTES = 16 << 10 };

/* At the start of the link's first page, the rest of which is its first block. */
struct shared_link {
    uint64_t next_caller; /* these three are set before the link is announced */
    int process, lane;
    _Atomic bool throttle; /* by the reader */
    _Atomic bool starved;  /* by the writer: it wants a ring when a block comes back */
    _Alignas(2 * WEFT_CACHE_LINE) _Atomic uint64_t blocks_left; /* by the reader */
};

struct window_end {
    weft_record_head head;
    uint64_t next_block;
};

struct block {
    struct block *next;
    uint64_t offset;
    size_t bytes;
};

/* The writer's private state. */
struct ring {
    struct shared_link *shared;
    struct block *oldest, *newest; /* in flight; the newest is being written */
    struct block *spare;
    size_t bytes_in_flight;
    size_t block_bytes;
    uint64_t blocks_reclaimed;
};

static struct block *new_block(uint64_t offset, size_t bytes)
{
    struct block *block = weft_allocate(sizeof *block);
    *block = (struct block){.offset = offset, .bytes = bytes};
    return block;
}

static void open_window(struct weft_link_writer *writer, struct block *block)
{
    struct ring *ring = writer->channel;
    block->next = NULL;
    *(ring->newest ? &ring->newest->next : &ring->oldest) = block;
    ring->newest = block;
    ring->bytes_in_flight += block->bytes;
    writer->cursor = weft_arena_at(block->offset);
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

static void reclaim_blocks(struct ring *ring)
{
    /* Acquire: pairs with weft_shm_advance(), after which the reader does not touch the block. */
    uint64_t left = atomic_load_explicit(&ring->shared->blocks_left, memory_order_acquire);
    for (; ring->blocks_reclaimed < left; ring->blocks_reclaimed++) {
        struct block *block = ring->oldest;
        ring->oldest = block->next;
        ring->bytes_in_flight -= block->bytes;
        block->next = ring->spare;
        ring->spare = block;
    }
}

/* The block used last is the likeliest to be in a cache. Outgrown ones are dropped. */
static struct block *take_block(struct ring *ring)
{
    while (ring->spare) {
        struct block *block = ring->spare;
        ring->spare = block->next;
        if (block->bytes == ring->block_bytes)
            return block;
        if (block->offset % WEFT_PAGE == 0)
            weft_arena_discard(block->offset, block->bytes);
        free(block);
    }
    return new_block(weft_arena_allocate(ring->block_bytes), ring->block_bytes);
}

bool weft_shm_refill(struct weft_link_writer *writer, size_t span)
{
    struct ring *ring = writer->channel;
    /* A change of block costs cache misses, so a block holds several records, and more once the
     * link has been busy. */
    size_t comfortable =
        weft_max(8 * span, ring->blocks_reclaimed > BUSY_BLOCKS ? BUSY_BLOCK_BYTES : 0);
    size_t wanted =
        weft_max(span + WEFT_RECORD_ALIGNMENT, weft_min(comfortable, weft_shm_link_capacity() / 4));
    while (ring->block_bytes < wanted)
        ring->block_bytes *= 2;

    reclaim_blocks(ring);
    bool starved = ring->bytes_in_flight + ring->block_bytes > weft_shm_link_capacity();
    /* Relaxed: a hint for the bell, which tolerates a missed ring. */
    if (atomic_load_explicit(&ring->shared->starved, memory_order_relaxed) != starved)
        atomic_store_explicit(&ring->shared->starved, starved, memory_order_relaxed);
    if (starved)
        return false;

    struct window_end *end = (struct window_end *)writer->cursor;
    struct block *block = take_block(ring);
    open_window(writer, block);
    end->next_block = block->offset;
    weft_link_commit(end, WEFT_RECORD_WINDOW_END, 0);
    return true;
}

static void free_blocks(struct block *first)
{
    for (struct block *block = first, *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

void weft_shm_disconnect(struct weft_link_writer *writer)
{
    struct ring *ring = writer->channel;
    free_blocks(ring->oldest);
    free_blocks(ring->spare);
    free(ring);
}

void weft_shm_accept(void (*adopt)(const struct weft_link_reader *reader))
{
    /* Acquire: pairs with the push in weft_shm_connect(). */
    uint64_t offset = atomic_exchange_explicit(&weft_shm_mailbox(weft_job.rank)->callers, 0,
                                               memory_order_acquire);
    while (offset) {
        struct shared_link *shared = weft_arena_at(offset);
        adopt(&(struct weft_link_reader){.cursor = (char *)(shared + 1),
                                         .channel = shared,
                                         .process = shared->process,
                                         .lane = shared->lane});
        offset = shared->next_caller;
    }
}

void weft_shm_advance(struct weft_link_reader *reader)
{
    struct shared_link *shared = reader->channel;
    const struct window_end *end = (const struct window_end *)weft_link_position(reader);
    /* Relaxed: see weft_link_position(). */
    atomic_store_explicit(&reader->cursor, weft_arena_at(end->next_block), memory_order_relaxed);
    /* Release: pairs with reclaim_blocks(). Only the reader writes the count. */
    uint64_t left = atomic_load_explicit(&shared->blocks_left, memory_order_relaxed);
    atomic_store_explicit(&shared->blocks_left, left + 1, memory_order_release);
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
