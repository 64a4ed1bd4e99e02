#include "layout/tree.h"
#include "util/fatal.h"

#include <stdckdint.h>
#include <stdlib.h>

/* A list this short is spliced into the list that holds it, so that their runs can merge. */
enum { SPLICED_PARTS = 8 };

void weft_tree_take(struct weft_layout *tree, long references)
{
    /* Relaxed: the caller already holds a reference. */
    if (weft_tree_is_counted(tree))
        atomic_fetch_add_explicit(&tree->references, references, memory_order_relaxed);
}

void weft_tree_drop(struct weft_layout *tree, long references)
{
    /* Each drop releases its holder's reads to the last drop, which acquires them. */
    if (!weft_tree_is_counted(tree) ||
        atomic_fetch_sub_explicit(&tree->references, references, memory_order_acq_rel) > references)
        return;
    weft_tree_drop(tree->part.tree, 1);
    for (size_t i = 0; tree->trees && i < tree->count; i++)
        weft_tree_drop(tree->trees[i], 1);
    free(tree->offsets);
    free(tree->starts);
    free(tree->trees);
    free(tree);
}

struct weft_shape weft_shape_retain(struct weft_shape shape)
{
    weft_tree_take(shape.tree, 1);
    return shape;
}

void weft_shape_release(struct weft_shape shape)
{
    weft_tree_drop(shape.tree, 1);
}

static struct weft_layout *create_node(size_t count)
{
    struct weft_layout *node = weft_allocate_lines(sizeof *node);
    node->count = count;
    node->is_allocated = true;
    atomic_init(&node->references, 1);
    return node;
}

/* Whether a copy of `part` at `stride` just continues the part's own stride. */
static bool continues(struct weft_shape part, ptrdiff_t stride)
{
    ptrdiff_t span;
    return part.tree && !part.tree->offsets &&
           !ckd_mul(&span, part.tree->count, part.tree->stride) && span == stride;
}

/* Returns null if the copies form one run. */
static struct weft_layout *create_stride(struct weft_shape part, size_t count, ptrdiff_t stride)
{
    if (!part.tree && stride == (ptrdiff_t)part.size)
        return nullptr;
    if (continues(part, stride)) {
        const struct weft_layout *inner = part.tree;
        count *= inner->count;
        stride = inner->stride;
        part.size = inner->part.size;
        part.tree = inner->part.tree;
    }
    struct weft_layout *node = create_node(count);
    node->part = weft_shape_retain(part);
    node->stride = stride;
#if WEFT_HAS_SIEVE
    node->sieve = weft_sieve_for(part, stride);
#endif
    return node;
}

struct weft_shape weft_shape_repeat(struct weft_shape part, size_t count, ptrdiff_t stride)
{
    if (count == 0 || part.size == 0)
        return (struct weft_shape){};
    if (count == 1)
        return weft_shape_retain(part);
    struct weft_shape at_zero = {0, part.size, part.tree};
    return (struct weft_shape){part.offset, count * part.size,
                               create_stride(at_zero, count, stride)};
}

struct weft_layout *weft_layout_create(struct weft_shape item, ptrdiff_t extent)
{
    return item.size == 0 ? nullptr : create_stride(item, PTRDIFF_MAX / item.size, extent);
}

static void append_part(struct weft_shape_list *list, struct weft_shape part)
{
    if (list->count > 0 && !part.tree) {
        struct weft_shape *last = &list->parts[list->count - 1];
        if (!last->tree && last->offset + (ptrdiff_t)last->size == part.offset) {
            last->size += part.size;
            return;
        }
    }
    if (list->count == list->capacity) {
        list->capacity = weft_max(2 * list->capacity, SPLICED_PARTS);
        list->parts = weft_reallocate(list->parts, list->capacity, sizeof *list->parts);
    }
    list->parts[list->count++] = weft_shape_retain(part);
}

void weft_shape_list_append(struct weft_shape_list *list, struct weft_shape part,
                            ptrdiff_t displacement)
{
    if (part.size == 0)
        return;
    part.offset += displacement;
    if (!part.tree || !part.tree->offsets || part.tree->count > SPLICED_PARTS) {
        append_part(list, part);
        return;
    }
    for (size_t i = 0; i < part.tree->count; i++) {
        struct weft_shape inner = weft_tree_part(part.tree, i);
        inner.offset += part.offset;
        append_part(list, inner);
    }
}

/* What the parts of a list have in common. */
struct likeness {
    bool same_size;
    bool same_tree;
    bool evenly_spaced;
    ptrdiff_t spacing;
    size_t total_size;
};

static struct likeness compare_parts(const struct weft_shape *parts, size_t count)
{
    struct likeness like = {true, true, true, 0, parts[0].size};
    if (count > 1)
        like.spacing = parts[1].offset - parts[0].offset;
    for (size_t i = 1; i < count; i++) {
        like.same_size &= parts[i].size == parts[0].size;
        like.same_tree &= parts[i].tree == parts[0].tree;
        like.evenly_spaced &= parts[i].offset - parts[i - 1].offset == like.spacing;
        like.total_size += parts[i].size;
    }
    return like;
}

static struct weft_shape join_parts(const struct weft_shape *parts, size_t count)
{
    struct likeness like = compare_parts(parts, count);
    if (like.same_size && like.same_tree && like.evenly_spaced)
        return weft_shape_repeat(parts[0], count, like.spacing);

    struct weft_layout *node = create_node(count);
    node->offsets = weft_allocate_zeroed(count, sizeof *node->offsets);
    for (size_t i = 0; i < count; i++)
        node->offsets[i] = parts[i].offset - parts[0].offset;
    if (like.same_size) {
        node->part.size = parts[0].size;
    } else {
        node->starts = weft_allocate_zeroed(count + 1, sizeof *node->starts);
        for (size_t i = 0; i < count; i++)
            node->starts[i + 1] = node->starts[i] + parts[i].size;
    }
    if (!like.same_tree || parts[0].tree) {
        node->trees = weft_allocate_zeroed(count, sizeof(struct weft_layout *));
        for (size_t i = 0; i < count; i++)
            node->trees[i] = weft_shape_retain(parts[i]).tree;
    }
    return (struct weft_shape){parts[0].offset, like.total_size, node};
}

struct weft_shape weft_shape_list_finish(struct weft_shape_list *list)
{
    struct weft_shape whole = {};
    if (list->count > 0)
        whole = join_parts(list->parts, list->count);
    for (size_t i = 0; i < list->count; i++)
        weft_shape_release(list->parts[i]);
    free(list->parts);
    return whole;
}
