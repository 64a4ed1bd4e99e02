/* Walks a layout. A range of packed bytes is at most a partial part, a series of whole parts and
 * another partial part, so only the two ends descend with a position and nothing keeps state. */
#include "layout/runs.h"
#include "layout/tree.h"
#include "util/compiler.h"

#include <string.h>

enum direction { PACK, UNPACK };

enum {
    BATCH_BYTES = 4096, /* packed bytes that stay in the nearest cache over several passes */
    BATCH_ITEMS = 8,    /* the fewest that repay a pass */
    COLUMNS = 8,        /* no more than the nearest cache has ways */
    CACHE_BYTES = 32 << 10,
    CACHE_WAY_BYTES = 4 << 10,
    BOUNCE_BYTES = 8192,
};

/* The two ends of a copy. */
struct place {
    char *memory;
    char *packed;
};

/* How far apart successive items are, at each end. */
struct strides {
    ptrdiff_t memory;
    ptrdiff_t packed;
};

static struct place advance(struct place at, ptrdiff_t memory, size_t packed)
{
    return (struct place){weft_displace(at.memory, memory), at.packed + packed};
}

static struct place skip_items(struct place at, struct strides strides, size_t items)
{
    return advance(at, (ptrdiff_t)items * strides.memory, items * (size_t)strides.packed);
}

static void copy_parts(const struct weft_layout *tree, size_t first, size_t count, struct place at,
                       enum direction direction);

/* Whether the first runs of a stride have left the nearest cache by the time the last is copied.
 * A stride with many factors of two uses only a few of the cache's sets. */
static bool overflows_cache(const struct weft_layout *tree)
{
    size_t power_of_two = (size_t)tree->stride & -(size_t)tree->stride;
    size_t cost = weft_min(weft_max(power_of_two, WEFT_CACHE_LINE), CACHE_WAY_BYTES);
    return tree->count > CACHE_BYTES / cost;
}

/* How many items to copy side by side, a part at a time; 0 to copy them one after another. */
static size_t batch_of(struct weft_shape item, size_t count, ptrdiff_t stride)
{
    const struct weft_layout *tree = item.tree;
    /* Each field of a small structure is then a strided copy of one size. */
    if (count >= BATCH_ITEMS && item.size <= BATCH_BYTES / BATCH_ITEMS &&
        (tree->offsets || tree->count < BATCH_ITEMS))
        return BATCH_BYTES / item.size;
    /* Neighbouring columns of a matrix then use each cache line while it is there. */
    if (count >= COLUMNS / 2 && stride > 0 && stride <= WEFT_CACHE_LINE / 4 && !tree->offsets &&
        overflows_cache(tree))
        return COLUMNS;
    return 0;
}

static void copy_items(struct weft_shape item, size_t count, struct place at,
                       struct strides strides, enum direction direction)
{
    at = advance(at, item.offset, 0);
    size_t batch = item.tree ? batch_of(item, count, strides.memory) : 0;
    if (!item.tree && direction == PACK) {
        weft_runs_copy(at.packed, strides.packed, at.memory, strides.memory, item.size, count);
    } else if (!item.tree) {
        weft_runs_copy(at.memory, strides.memory, at.packed, strides.packed, item.size, count);
    } else if (batch > 0) {
        for (size_t done = 0; done < count; done += batch) {
            struct place start = skip_items(at, strides, done);
            for (size_t i = 0; i < item.tree->count; i++)
                copy_items(weft_tree_part(item.tree, i), weft_min(batch, count - done),
                           advance(start, 0, weft_tree_start(item.tree, i)), strides, direction);
        }
    } else {
        for (size_t i = 0; i < count; i++)
            copy_parts(item.tree, 0, item.tree->count, skip_items(at, strides, i), direction);
    }
}

static void copy_runs(const struct weft_layout *list, size_t first, size_t count, struct place at,
                      enum direction direction)
{
    const ptrdiff_t *offsets = list->offsets + first;
    if (list->starts && direction == PACK)
        weft_runs_gather_uneven(at.packed, at.memory, offsets, list->starts + first, count);
    else if (list->starts)
        weft_runs_scatter_uneven(at.packed, at.memory, offsets, list->starts + first, count);
    else if (direction == PACK)
        weft_runs_gather(at.packed, at.memory, offsets, list->part.size, count);
    else
        weft_runs_scatter(at.packed, at.memory, offsets, list->part.size, count);
}

/* Copies whole parts. `at.memory` is the tree's origin, and `at.packed` is for part `first`. */
static void copy_parts(const struct weft_layout *tree, size_t first, size_t count, struct place at,
                       enum direction direction)
{
#if WEFT_HAS_SIEVE
    if (tree->sieve.mask) {
        char *memory = weft_displace(at.memory, weft_tree_part(tree, first).offset);
        if (direction == PACK)
            weft_sieve_pack(tree->sieve, at.packed, memory, count * tree->part.size);
        else
            weft_sieve_unpack(tree->sieve, at.packed, memory, count * tree->part.size);
        return;
    }
#endif
    if (!tree->offsets) {
        struct strides strides = {tree->stride, (ptrdiff_t)tree->part.size};
        copy_items(weft_tree_part(tree, first), count, at, strides, direction);
    } else if (!tree->trees) {
        copy_runs(tree, first, count, at, direction);
    } else {
        for (size_t i = first; i < first + count; i++) {
            struct weft_shape part = weft_tree_part(tree, i);
            copy_items(part, 1, at, (struct strides){}, direction);
            at.packed += part.size;
        }
    }
}

/* The last part that starts at or before `position`; at the very end, the count of parts. */
static size_t find_part(const struct weft_layout *tree, size_t position)
{
    if (!tree->starts)
        return position / tree->part.size;
    size_t low = 0, high = tree->count;
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (tree->starts[middle] <= position)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Copies packed bytes [begin, end) of `shape`, which are at least one. */
static void copy_range(struct weft_shape shape, size_t begin, size_t end, struct place at,
                       enum direction direction)
{
    at = advance(at, shape.offset, 0);
    const struct weft_layout *tree = shape.tree;
    if (!tree) {
        if (direction == PACK)
            memcpy(at.packed, at.memory + begin, end - begin);
        else
            memcpy(at.memory + begin, at.packed, end - begin);
        return;
    }

    size_t first = begin == 0 ? 0 : find_part(tree, begin);
    size_t last = find_part(tree, end);
    size_t first_start = weft_tree_start(tree, first);
    size_t last_start = weft_tree_start(tree, last);
    if (first_start < begin) {
        struct weft_shape head = weft_tree_part(tree, first);
        size_t head_end = weft_min(head.size, end - first_start);
        copy_range(head, begin - first_start, head_end, at, direction);
        if (first == last)
            return;
        first++;
        first_start += head.size;
    }
    if (first < last)
        copy_parts(tree, first, last - first, advance(at, 0, first_start - begin), direction);
    if (last_start < end)
        copy_range(weft_tree_part(tree, last), 0, end - last_start,
                   advance(at, 0, last_start - begin), direction);
}

static void copy_layout(const struct weft_layout *layout, size_t offset, size_t bytes,
                        struct place at, enum direction direction)
{
    struct weft_shape items = {0, SIZE_MAX, (struct weft_layout *)layout};
    if (bytes > 0)
        copy_range(items, offset, offset + bytes, at, direction);
}

void weft_layout_pack(const struct weft_layout *layout, const void *base, size_t offset,
                      void *packed, size_t bytes)
{
    copy_layout(layout, offset, bytes, (struct place){(char *)base, packed}, PACK);
}

void weft_layout_unpack(const struct weft_layout *layout, void *base, size_t offset,
                        const void *packed, size_t bytes)
{
    if (layout->sink)
        layout->sink(layout, base, offset, packed, bytes);
    else
        copy_layout(layout, offset, bytes, (struct place){base, (char *)packed}, UNPACK);
}

struct listing {
    struct iovec *runs;
    size_t count, most;
};

static bool list_range(struct weft_shape shape, size_t begin, size_t end, char *memory,
                       struct listing *listing)
{
    memory = weft_displace(memory, shape.offset);
    if (!shape.tree) {
        if (listing->count == listing->most)
            return false;
        listing->runs[listing->count++] = (struct iovec){memory + begin, end - begin};
        return true;
    }
    for (size_t index = find_part(shape.tree, begin); begin < end; index++) {
        struct weft_shape part = weft_tree_part(shape.tree, index);
        size_t start = weft_tree_start(shape.tree, index), stop = weft_min(end, start + part.size);
        if (!list_range(part, begin - start, stop - start, memory, listing))
            return false;
        begin = stop;
    }
    return true;
}

size_t weft_buffer_list_runs(const struct weft_buffer *buffer, size_t offset, size_t bytes,
                             struct iovec runs[], size_t most)
{
    struct listing listing = {runs, 0, most};
    struct weft_shape items = {0, SIZE_MAX, buffer->layout};
    return list_range(items, offset, offset + bytes, buffer->base, &listing) ? listing.count : 0;
}

static WEFT_NOINLINE void bounce(const struct weft_buffer *to, const struct weft_buffer *from)
{
    alignas(WEFT_CACHE_LINE) char packed[BOUNCE_BYTES];
    for (size_t done = 0; done < from->bytes; done += sizeof packed) {
        size_t bytes = weft_min(sizeof packed, from->bytes - done);
        weft_layout_pack(from->layout, from->base, done, packed, bytes);
        weft_layout_unpack(to->layout, to->base, done, packed, bytes);
    }
}

void weft_buffer_copy(const struct weft_buffer *to, const struct weft_buffer *from)
{
    if (from->layout && to->layout)
        bounce(to, from);
    else if (from->layout)
        weft_layout_pack(from->layout, from->base, 0, to->base, from->bytes);
    else if (to->layout)
        weft_layout_unpack(to->layout, to->base, 0, from->base, from->bytes);
    else if (from->bytes > 0)
        memmove(to->base, from->base, from->bytes);
}
