#include "coll/algorithms.h"

/* Relaying costs each block about log2(ranks) / 2 more hops, and saves most of the messages and
 * links. The more ranks there are, the larger the blocks for which that pays. */
enum { RELAY_LEAST_RANKS = 8, RELAY_BLOCK_BYTES_PER_RANK = 16, RELAY_MOST_BLOCK_BYTES = 2 << 10 };

/* Empty irregular blocks make no message, so a sparse exchange links only the ranks that talk. */
static bool is_skipped(const struct weft_blocks *blocks, struct weft_buffer block)
{
    return blocks->counts && block.bytes == 0;
}

static void exchange_directly(struct weft_schedule *schedule, const struct weft_blocks *outgoing,
                              const struct weft_blocks *incoming)
{
    int rank = schedule->rank;
    for (int distance = 1; distance < schedule->size; distance++) {
        int destination = weft_rank_after(schedule, rank, distance);
        int source = weft_rank_before(schedule, rank, distance);
        struct weft_buffer out = weft_block(outgoing, destination);
        struct weft_buffer in = weft_block(incoming, source);
        if (!is_skipped(outgoing, out))
            weft_schedule_send(schedule, out, destination);
        if (!is_skipped(incoming, in))
            weft_schedule_receive_up_to(schedule, in, source);
        weft_schedule_fence_if_full(schedule, distance);
    }
    weft_schedule_copy_up_to(schedule, weft_block(incoming, rank), weft_block(outgoing, rank));
}

/* In round r, the two ranks that add up to r swap their blocks. One block of scratch is enough. */
static void swap_in_pairs(struct weft_schedule *schedule, const struct weft_blocks *blocks)
{
    size_t largest = 0;
    for (int peer = 0; peer < schedule->size; peer++)
        if (peer != schedule->rank)
            largest = weft_max(largest, weft_block(blocks, peer).bytes);
    void *spare = weft_schedule_scratch(schedule, largest);

    for (int round = 0; round < schedule->size; round++) {
        int peer = weft_rank_before(schedule, round, schedule->rank);
        struct weft_buffer block = weft_block(blocks, peer);
        if (peer == schedule->rank || is_skipped(blocks, block))
            continue;
        struct weft_buffer saved = weft_bytes_at(spare, 0, block.bytes);
        weft_schedule_copy(schedule, saved, block);
        weft_schedule_send(schedule, saved, peer);
        weft_schedule_receive_up_to(schedule, block, peer);
        weft_schedule_fence(schedule);
    }
}

enum direction { OUT_OF_SLOTS, INTO_SLOTS };

/* Copies between a packed parcel and the slots whose number has the bit `hop`. Returns the parcel.
 */
static struct weft_buffer copy_parcel(struct weft_schedule *schedule, void *slots, void *parcel,
                                      size_t block_bytes, size_t hop, enum direction direction)
{
    size_t size = (size_t)schedule->size, done = 0;
    for (size_t slot = hop; slot < size; slot += 2 * hop) {
        size_t bytes = weft_min(hop, size - slot) * block_bytes;
        struct weft_buffer run = weft_bytes_at(slots, slot * block_bytes, bytes);
        struct weft_buffer part = weft_bytes_at(parcel, done, bytes);
        if (direction == INTO_SLOTS)
            weft_schedule_copy(schedule, run, part);
        else
            weft_schedule_copy(schedule, part, run);
        done += bytes;
    }
    return weft_bytes_at(parcel, 0, done);
}

/* Bruck's algorithm. The block in slot d has to travel d ranks up the ring. It makes one hop for
 * each bit of d, in one parcel with all others that have this bit, and keeps its slot number. */
static void relay(struct weft_schedule *schedule, const struct weft_blocks *outgoing,
                  const struct weft_blocks *incoming, size_t block_bytes)
{
    int rank = schedule->rank, size = schedule->size;
    void *slots = weft_schedule_scratch(schedule, (size_t)size * block_bytes);
    void *leaving = weft_schedule_scratch(schedule, (size_t)(size / 2) * block_bytes);
    void *arriving = weft_schedule_scratch(schedule, (size_t)(size / 2) * block_bytes);

    for (int slot = 0; slot < size; slot++)
        weft_schedule_copy(schedule, weft_bytes_at(slots, (size_t)slot * block_bytes, block_bytes),
                           weft_block(outgoing, weft_rank_after(schedule, rank, slot)));
    for (int hop = 1; hop < size; hop *= 2) {
        struct weft_buffer parcel =
            copy_parcel(schedule, slots, leaving, block_bytes, (size_t)hop, OUT_OF_SLOTS);
        weft_schedule_send(schedule, parcel, weft_rank_after(schedule, rank, hop));
        weft_schedule_receive(schedule, weft_bytes_at(arriving, 0, parcel.bytes),
                              weft_rank_before(schedule, rank, hop));
        weft_schedule_fence(schedule);
        copy_parcel(schedule, slots, arriving, block_bytes, (size_t)hop, INTO_SLOTS);
    }
    for (int slot = 0; slot < size; slot++)
        weft_schedule_copy_up_to(schedule,
                                 weft_block(incoming, weft_rank_before(schedule, rank, slot)),
                                 weft_bytes_at(slots, (size_t)slot * block_bytes, block_bytes));
}

void weft_emit_alltoall(struct weft_schedule *schedule, const struct weft_blocks *outgoing,
                        const struct weft_blocks *incoming)
{
    const struct weft_blocks *source = outgoing ? outgoing : incoming;
    size_t block_bytes = weft_block(source, 0).bytes;
    size_t relay_limit =
        weft_min((size_t)schedule->size * RELAY_BLOCK_BYTES_PER_RANK, RELAY_MOST_BLOCK_BYTES);
    if (!source->counts && schedule->size >= RELAY_LEAST_RANKS && block_bytes <= relay_limit &&
        !weft_schedule_prefers_one_round(schedule, block_bytes))
        relay(schedule, source, incoming, block_bytes);
    else if (outgoing)
        exchange_directly(schedule, outgoing, incoming);
    else
        swap_in_pairs(schedule, incoming);
}
