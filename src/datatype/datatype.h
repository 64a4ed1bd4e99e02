/* Datatypes. All that describes the data is fixed when a type is made, so any thread may read it.
 */
#pragma once

#include "core/attribute.h"
#include "core/object.h"
#include "layout/shape.h"
#include "util/compiler.h"

#include <mpi.h>

struct weft_recipe;

struct weft_datatype {
    /* A send or receive reads only this cache line. */
    alignas(WEFT_CACHE_LINE) enum weft_kind kind;
    bool committed;
    MPI_Count size;
    MPI_Count true_lb;
    struct weft_layout *layout; /* null if any number of items is one run of bytes */
    struct weft_shape shape;    /* of one item */
    MPI_Datatype handle;

    MPI_Count lb;
    MPI_Count extent;
    MPI_Count true_extent;
    MPI_Count elements;         /* the length of the type signature */
    MPI_Datatype basic;         /* the one predefined type that all data has, or null */
    struct weft_recipe *recipe; /* how a derived type was made; null if predefined */
    int alignment;              /* the strictest among the elements */
    bool explicit_bounds;       /* the bounds come from resizing, not from the data */
    bool freed;                 /* by the program; other types or operations may still hold it */
    int depth;                  /* of nested constructors */
    atomic_long references;
    struct weft_attributes attributes;
    char name[MPI_MAX_OBJECT_NAME];
};

static_assert(offsetof(struct weft_datatype, lb) == WEFT_CACHE_LINE, "the hot fields fill a line");

/* The ABI numbers its datatypes within this range. */
enum { WEFT_DATATYPE_FIRST = 0x200, WEFT_DATATYPE_SLOTS = 0x100 };

extern struct weft_datatype weft_predefined_datatypes[WEFT_DATATYPE_SLOTS];

static inline struct weft_datatype *weft_datatype_from_handle(MPI_Datatype handle)
{
    uintptr_t slot = (uintptr_t)handle - WEFT_DATATYPE_FIRST;
    if (weft_likely(slot < WEFT_DATATYPE_SLOTS))
        return weft_object_from_handle(&weft_predefined_datatypes[slot], WEFT_KIND_DATATYPE);
    if (weft_unlikely(weft_handle_is_predefined(handle)))
        return nullptr;
    return weft_object_from_handle(handle, WEFT_KIND_DATATYPE);
}

static inline struct weft_datatype *weft_datatype_byte(void)
{
    return &weft_predefined_datatypes[(uintptr_t)MPI_BYTE - WEFT_DATATYPE_FIRST];
}

static inline MPI_Datatype weft_datatype_handle(const struct weft_datatype *type)
{
    return type->handle;
}

static inline bool weft_datatype_predefined(const struct weft_datatype *type)
{
    return type->recipe == nullptr;
}

/* `count` is not negative, and its product with the type's size does not overflow. */
static inline struct weft_buffer weft_datatype_buffer(const struct weft_datatype *type,
                                                      const void *base, MPI_Count count)
{
    size_t bytes = (size_t)count * (size_t)type->size;
    if (weft_unlikely(type->layout) && count > (type->shape.tree ? 0 : 1))
        return (struct weft_buffer){(void *)base, bytes, type->layout};
    return (struct weft_buffer){weft_displace(base, type->true_lb), bytes, nullptr};
}

/* Where item `index` of an array at `base` starts. */
static inline void *weft_datatype_item(const struct weft_datatype *type, const void *base,
                                       MPI_Count index)
{
    return weft_displace(base, index * type->extent);
}

/* Both do nothing to a predefined type. */
void weft_datatype_retain(struct weft_datatype *type);
void weft_datatype_release(struct weft_datatype *type);

/* `name` holds MPI_MAX_OBJECT_NAME bytes. Returns the length. */
int weft_datatype_get_name(const struct weft_datatype *type, char *name);
void weft_datatype_set_name(struct weft_datatype *type, const char *name);

/* At the end: deletes the attributes of the predefined types. Returns an error code. */
int weft_datatypes_stop(void);

/* Copies the data of `count` items, and leaves the gaps alone. */
void weft_datatype_copy(const struct weft_datatype *type, void *to, const void *from,
                        MPI_Count count);

/* The memory for a private array of items, laid out as the program's. */
struct weft_room {
    size_t bytes;
    ptrdiff_t base; /* from the start of the memory; it may lie outside */
};

/* Both fields are multiples of malloc's alignment. Ends the process if no memory is that large. */
struct weft_room weft_datatype_room(const struct weft_datatype *type, MPI_Count count);

/* The basic elements in the first `bytes` packed bytes, or MPI_UNDEFINED if they end inside one. */
MPI_Count weft_datatype_elements_in(const struct weft_datatype *type, MPI_Count bytes);

/* The packed size of the first `elements` basic elements, or MPI_UNDEFINED if that overflows or
 * the type is empty. `elements` is not negative. */
MPI_Count weft_datatype_bytes_of_elements(const struct weft_datatype *type, MPI_Count elements);
