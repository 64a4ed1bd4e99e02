/* A datatype under construction: a summary of its type map, and the three operations that all
 * constructors are made of. Overflow is recorded, and reported when the type is made. */
#pragma once

#include "datatype/datatype.h"
#include "datatype/predefined.h"

/* Holds any product of two counts, so that callers need no overflow checks of their own. */
typedef weft_int128 weft_wide;

struct weft_bounds {
    bool present;
    MPI_Count low;
    MPI_Count high;
};

/* All zero when empty. */
struct weft_typemap {
    struct weft_shape shape; /* owned */
    MPI_Count size;
    MPI_Count elements;
    MPI_Datatype basic;
    int alignment;
    struct weft_bounds data;
    struct weft_bounds markers; /* left by resizing */
    bool overflowed;
};

/* `count` adjacent items of `type`. */
struct weft_typemap weft_typemap_of(const struct weft_datatype *type, MPI_Count count);
void weft_typemap_release(struct weft_typemap *map);

/* Replaces the map by `count` copies, each `stride` bytes after the one before. */
void weft_typemap_repeat(struct weft_typemap *map, MPI_Count count, weft_wide stride);
void weft_typemap_resize(struct weft_typemap *map, MPI_Count lb, weft_wide extent);

/* Maps in sequence. A list starts zeroed, and weft_typemap_list_finish() ends its life. */
struct weft_typemap_list {
    struct weft_typemap whole;
    struct weft_shape_list shapes;
};

void weft_typemap_list_append(struct weft_typemap_list *list, const struct weft_typemap *part,
                              weft_wide displacement);
struct weft_typemap weft_typemap_list_finish(struct weft_typemap_list *list);

/* The standard's lower bound and extent. Returns false if the map has overflowed. */
bool weft_typemap_bounds(const struct weft_typemap *map, MPI_Count *lb, MPI_Count *extent);
