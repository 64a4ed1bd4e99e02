#include "datatype/typemap.h"

static MPI_Count narrow(struct weft_typemap *map, weft_wide value)
{
    if (value >= INT64_MIN && value <= INT64_MAX)
        return (MPI_Count)value;
    map->overflowed = true;
    return 0;
}

static bool is_empty(const struct weft_typemap *map)
{
    return !map->data.present && !map->markers.present && !map->overflowed;
}

/* Widens `bounds` to take in `part`, moved by `displacement`. */
static void cover(struct weft_typemap *map, struct weft_bounds *bounds, struct weft_bounds part,
                  weft_wide displacement)
{
    if (!part.present)
        return;
    MPI_Count low = narrow(map, part.low + displacement);
    MPI_Count high = narrow(map, part.high + displacement);
    if (!bounds->present || low < bounds->low)
        bounds->low = low;
    if (!bounds->present || high > bounds->high)
        bounds->high = high;
    bounds->present = true;
    narrow(map, (weft_wide)bounds->high - bounds->low);
}

struct weft_typemap weft_typemap_of(const struct weft_datatype *type, MPI_Count count)
{
    struct weft_typemap map = {
        .shape = weft_shape_retain(type->shape),
        .size = type->size,
        .elements = type->elements,
        .basic = type->basic,
        .alignment = type->alignment,
        .data = {type->size > 0, type->true_lb, type->true_lb + type->true_extent},
        .markers = {type->explicit_bounds, type->lb, type->lb + type->extent},
    };
    weft_typemap_repeat(&map, count, type->extent);
    return map;
}

void weft_typemap_release(struct weft_typemap *map)
{
    weft_shape_release(map->shape);
    *map = (struct weft_typemap){};
}

void weft_typemap_repeat(struct weft_typemap *map, MPI_Count count, weft_wide stride)
{
    if (count == 0)
        weft_typemap_release(map);
    if (count == 1 || is_empty(map))
        return;
    MPI_Count step = narrow(map, stride);
    weft_wide last = (weft_wide)(count - 1) * step;
    cover(map, &map->data, map->data, last);
    cover(map, &map->markers, map->markers, last);
    map->size = narrow(map, (weft_wide)map->size * count);
    map->elements = narrow(map, (weft_wide)map->elements * count);
    if (map->overflowed)
        return;
    struct weft_shape one = map->shape;
    map->shape = weft_shape_repeat(one, (size_t)count, step);
    weft_shape_release(one);
}

void weft_typemap_resize(struct weft_typemap *map, MPI_Count lb, weft_wide extent)
{
    map->markers = (struct weft_bounds){true, lb, narrow(map, (weft_wide)lb + narrow(map, extent))};
}

void weft_typemap_list_append(struct weft_typemap_list *list, const struct weft_typemap *part,
                              weft_wide displacement)
{
    if (is_empty(part))
        return;
    struct weft_typemap *whole = &list->whole;
    if (part->size > 0)
        whole->basic = whole->size == 0 || whole->basic == part->basic ? part->basic : nullptr;
    if (part->alignment > whole->alignment)
        whole->alignment = part->alignment;
    MPI_Count offset = narrow(whole, displacement);
    cover(whole, &whole->data, part->data, offset);
    cover(whole, &whole->markers, part->markers, offset);
    whole->size = narrow(whole, (weft_wide)whole->size + part->size);
    whole->elements = narrow(whole, (weft_wide)whole->elements + part->elements);
    whole->overflowed |= part->overflowed;
    if (!whole->overflowed)
        weft_shape_list_append(&list->shapes, part->shape, offset);
}

struct weft_typemap weft_typemap_list_finish(struct weft_typemap_list *list)
{
    list->whole.shape = weft_shape_list_finish(&list->shapes);
    return list->whole;
}

bool weft_typemap_bounds(const struct weft_typemap *map, MPI_Count *lb, MPI_Count *extent)
{
    if (map->overflowed)
        return false;
    struct weft_bounds bounds = map->markers.present ? map->markers : map->data;
    weft_wide span = (weft_wide)bounds.high - bounds.low;
    if (!map->markers.present && map->alignment > 0)
        span = (span + map->alignment - 1) & -(weft_wide)map->alignment;
    *lb = bounds.low;
    *extent = (MPI_Count)span;
    return span <= INT64_MAX && bounds.low + span <= INT64_MAX;
}
