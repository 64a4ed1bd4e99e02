/* A shape is its offset, its form, and then what that form needs. A tree that is its neighbour's is
 * not written again, so the words grow as the layout's own memory does. */
#include "layout/encoding.h"

#include "layout/tree.h"
#include "util/fatal.h"

enum form { RUN, STRIDE, LIST, AS_BEFORE };

struct writer {
    int64_t *words;
    size_t count;
};

static void put(struct writer *writer, int64_t word)
{
    writer->words = weft_make_room(writer->words, writer->count, sizeof word);
    writer->words[writer->count++] = word;
}

static void put_shape(struct writer *writer, struct weft_shape shape,
                      const struct weft_layout *before)
{
    const struct weft_layout *tree = shape.tree;
    enum form form = !tree ? RUN : tree == before ? AS_BEFORE : tree->offsets ? LIST : STRIDE;
    put(writer, shape.offset);
    put(writer, form);
    if (form != AS_BEFORE)
        put(writer, (int64_t)(tree ? tree->count : shape.size));
    if (form == STRIDE) {
        put(writer, tree->stride);
        put_shape(writer, tree->part, nullptr);
    }
    for (size_t index = 0; form == LIST && index < tree->count; index++)
        put_shape(writer, weft_tree_part(tree, index),
                  index > 0 ? weft_tree_part(tree, index - 1).tree : nullptr);
}

struct weft_buffer weft_layout_encode(const struct weft_layout *layout)
{
    struct writer writer = {};
    put(&writer, layout->stride);
    put_shape(&writer, layout->part, nullptr);
    return (struct weft_buffer){writer.words, writer.count * sizeof *writer.words, nullptr};
}

static struct weft_shape take_shape(const int64_t **cursor);

static struct weft_shape take_list(const int64_t **cursor, size_t count)
{
    struct weft_shape_list list = {};
    struct weft_shape part = {};
    ptrdiff_t first_offset = 0; /* of the part, when it was read */
    for (size_t index = 0; index < count; index++) {
        ptrdiff_t offset = (*cursor)[0];
        if ((*cursor)[1] == AS_BEFORE) {
            *cursor += 2;
        } else {
            weft_shape_release(part);
            part = take_shape(cursor);
            first_offset = offset;
        }
        weft_shape_list_append(&list, part, offset - first_offset);
    }
    weft_shape_release(part);
    return weft_shape_list_finish(&list);
}

static struct weft_shape take_shape(const int64_t **cursor)
{
    const int64_t *words = *cursor;
    *cursor += 3;
    struct weft_shape shape = {.size = (size_t)words[2]};
    if (words[1] == LIST) {
        shape = take_list(cursor, shape.size);
    } else if (words[1] == STRIDE) {
        ptrdiff_t stride = *(*cursor)++;
        struct weft_shape part = take_shape(cursor);
        shape = weft_shape_repeat(part, shape.size, stride);
        weft_shape_release(part);
    }
    shape.offset += words[0];
    return shape;
}

struct weft_layout *weft_layout_decode(const void *encoded)
{
    const int64_t *words = encoded, *cursor = words + 1;
    struct weft_shape item = take_shape(&cursor);
    struct weft_layout *layout = weft_layout_create(item, words[0]);
    weft_shape_release(item);
    return layout;
}
