/* The nodes of a layout. A node is immutable but for its count of references, and many parents may
 * share it. Every part holds at least one byte. */
#pragma once

#include "layout/shape.h"
#include "layout/sieve.h"

#include <stdatomic.h>

struct weft_layout {
    size_t count; /* of parts */

    /* With no `offsets`, the parts are copies of `part`, each `stride` after the one before. */
    struct weft_shape part;
    ptrdiff_t stride;
    struct weft_sieve sieve;

    /* Otherwise the node is a list. */
    ptrdiff_t *offsets;
    size_t *starts;             /* count + 1 packed positions; null if each has `part.size` bytes */
    struct weft_layout **trees; /* null if all parts are runs */

    /* If set, the node is a sink, and has no parts. It stands for contiguous bytes, which are only
     * ever unpacked, and by this function. */
    void (*sink)(const struct weft_layout *self, void *base, size_t offset, const void *packed,
                 size_t bytes);

    bool is_allocated; /* or else static, and not counted */
    atomic_long references;
};

/* Both do nothing to null or a static node. Dropping the last reference frees the node. */
void weft_tree_take(struct weft_layout *tree, long references);
void weft_tree_drop(struct weft_layout *tree, long references);

static inline bool weft_tree_is_counted(const struct weft_layout *tree)
{
    return tree && tree->is_allocated;
}

/* The packed position of a part, or with `index == tree->count`, the size of the node. */
static inline size_t weft_tree_start(const struct weft_layout *tree, size_t index)
{
    return tree->starts ? tree->starts[index] : index * tree->part.size;
}

static inline struct weft_shape weft_tree_part(const struct weft_layout *tree, size_t index)
{
    struct weft_shape part = tree->part;
    if (!tree->offsets) {
        part.offset += (ptrdiff_t)index * tree->stride;
        return part;
    }
    part.offset = tree->offsets[index];
    if (tree->starts)
        part.size = tree->starts[index + 1] - tree->starts[index];
    if (tree->trees)
        part.tree = tree->trees[index];
    return part;
}
