/* The life of a datatype. Only its name and attributes change after it is made; `names` guards the
 * first, and core/attribute.c the second. */
#include "datatype/datatype.h"

#include "core/error.h"
#include "datatype/recipe.h"
#include "util/fatal.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Packing and freeing recurse on the nesting, so this bounds their use of the stack. */
enum { MAX_DEPTH = 2048 };

static pthread_mutex_t names = PTHREAD_MUTEX_INITIALIZER;

static struct weft_datatype *assemble(const struct weft_typemap *map, MPI_Count lb,
                                      MPI_Count extent, struct weft_recipe *recipe, int depth)
{
    struct weft_datatype *type = weft_allocate_lines(sizeof *type);
    type->kind = WEFT_KIND_DATATYPE;
    type->handle = (MPI_Datatype)type;
    type->size = map->size;
    type->lb = lb;
    type->extent = extent;
    type->true_lb = map->data.low;
    type->true_extent = map->data.high - map->data.low;
    type->shape = weft_shape_retain(map->shape);
    type->layout = weft_layout_create(map->shape, extent);
    type->elements = map->elements;
    type->basic = map->basic;
    type->alignment = map->alignment;
    type->explicit_bounds = map->markers.present;
    type->recipe = recipe;
    type->depth = depth;
    atomic_init(&type->references, 1);
    return type;
}

int weft_datatype_create(struct weft_typemap *map, const struct weft_construction *call,
                         MPI_Datatype *handle)
{
    int depth = 1;
    for (MPI_Count i = 0; i < call->type_count; i++)
        if (call->types[i]->depth >= depth)
            depth = call->types[i]->depth + 1;

    int error = MPI_SUCCESS;
    MPI_Count lb, extent;
    if (!weft_typemap_bounds(map, &lb, &extent))
        error = weft_error(MPI_ERR_VALUE_TOO_LARGE,
                           "the size or the bounds of the new datatype do not fit in 64 bits");
    else if (depth > MAX_DEPTH)
        error = weft_error(MPI_ERR_TYPE, "datatypes nest at most %d deep", MAX_DEPTH);
    else
        *handle = assemble(map, lb, extent, weft_recipe_create(call), depth)->handle;
    weft_typemap_release(map);
    return error;
}

struct weft_datatype *weft_datatype_clone(const struct weft_datatype *type)
{
    struct weft_typemap map = weft_typemap_of(type, 1);
    weft_reference_take(&type->recipe->references);
    struct weft_datatype *clone = assemble(&map, type->lb, type->extent, type->recipe, type->depth);
    clone->committed = type->committed;
    weft_typemap_release(&map);
    return clone;
}

void weft_datatype_retain(struct weft_datatype *type)
{
    if (!weft_datatype_predefined(type))
        weft_reference_take(&type->references);
}

void weft_datatype_release(struct weft_datatype *type)
{
    if (weft_datatype_predefined(type) || !weft_reference_drop(&type->references))
        return;
    weft_layout_destroy(type->layout);
    weft_shape_release(type->shape);
    weft_recipe_release(type->recipe);
    /* A stale handle then fails its check, until the memory is used again. */
    explicit_bzero(&type->kind, sizeof type->kind);
    free(type);
}

int weft_datatypes_stop(void)
{
    for (size_t i = 0; i < WEFT_DATATYPE_SLOTS; i++) {
        struct weft_datatype *type = &weft_predefined_datatypes[i];
        if (!type->attributes.newest)
            continue;
        int error = weft_attributes_delete_all(&type->attributes, type->handle);
        if (error)
            return error;
    }
    return MPI_SUCCESS;
}

int weft_datatype_get_name(const struct weft_datatype *type, char *name)
{
    pthread_mutex_lock(&names);
    size_t length = strlen(type->name);
    memcpy(name, type->name, length + 1);
    pthread_mutex_unlock(&names);
    return (int)length;
}

void weft_datatype_set_name(struct weft_datatype *type, const char *name)
{
    size_t length = strnlen(name, sizeof type->name - 1);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    pthread_mutex_lock(&names);
    memcpy(type->name, name, length);
    type->name[length] = '\0';
    pthread_mutex_unlock(&names);
}

void weft_datatype_copy(const struct weft_datatype *type, void *to, const void *from,
                        MPI_Count count)
{
    struct weft_buffer target = weft_datatype_buffer(type, to, count);
    struct weft_buffer source = weft_datatype_buffer(type, from, count);
    weft_buffer_copy(&target, &source);
}

struct weft_room weft_datatype_room(const struct weft_datatype *type, MPI_Count count)
{
    /* A user's operator may assign whole structures, with the padding at either end. */
    enum { MOST_PADDING = 64 << 10 };
    weft_wide step = type->extent < 0 ? -(weft_wide)type->extent : type->extent;
    size_t gaps = step > type->true_extent ? (size_t)(step - type->true_extent) : 0;
    weft_wide padding = weft_min(gaps, MOST_PADDING);

    const weft_wide alignment = alignof(max_align_t);
    weft_wide last = (weft_wide)(count > 0 ? count - 1 : 0) * type->extent;
    weft_wide low = (type->true_lb - padding + (last < 0 ? last : 0)) & -alignment;
    weft_wide high = type->true_lb + padding + type->true_extent + (last > 0 ? last : 0);
    weft_wide bytes = (high - low + alignment - 1) & -alignment;
    if (bytes > PTRDIFF_MAX)
        weft_fatal("no memory can hold %lld items of extent %lld", (long long)count,
                   (long long)type->extent);
    return (struct weft_room){(size_t)bytes, (ptrdiff_t)-low};
}
