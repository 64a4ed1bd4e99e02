/* What the objects behind handles have in common. A predefined handle is a small integer that the
 * ABI fixes; any other handle is the address of its object. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

enum { WEFT_PREDEFINED_HANDLES = 4096 };

static inline bool weft_handle_is_predefined(const void *handle)
{
    return (uintptr_t)handle < WEFT_PREDEFINED_HANDLES;
}

/* Every object starts with its kind, which exposes a handle of the wrong type. The values are
 * unlikely to be in memory by chance. */
enum weft_kind {
    WEFT_KIND_FREED = 0,
    WEFT_KIND_COMM = 0x57ef7001,
    WEFT_KIND_GROUP,
    WEFT_KIND_INFO,
    WEFT_KIND_ERRHANDLER,
    WEFT_KIND_DATATYPE,
    WEFT_KIND_OP,
    WEFT_KIND_WIN,
};

/* For a handle that is not predefined. */
static inline void *weft_object_from_handle(void *handle, enum weft_kind kind)
{
    return *(const enum weft_kind *)handle == kind ? handle : nullptr;
}

/* Until the memory is used again, a handle that the program kept is then refused. */
static inline void weft_object_free(void *object)
{
    *(volatile enum weft_kind *)object = WEFT_KIND_FREED; /* or the store would count as dead */
    free(object);
}

static inline void weft_reference_take(atomic_long *references)
{
    /* Relaxed: the caller already holds a reference. */
    atomic_fetch_add_explicit(references, 1, memory_order_relaxed);
}

/* Returns whether that was the last one. */
static inline bool weft_reference_drop(atomic_long *references)
{
    /* Each drop releases its holder's accesses to the last drop, which acquires them. */
    return atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}
