/* Reduction operators. An operator never changes once made, so any thread may use it. */
#pragma once

#include "datatype/datatype.h"

struct weft_op {
    enum weft_kind kind;
    bool commutative;
    MPI_Op handle;
    const char *name; /* null for a user's operator, which has one of the two functions */
    MPI_User_function *function;
    MPI_User_function_c *large_function;
    atomic_long references;
};

/* The ABI numbers its operators within this range. */
enum { WEFT_OP_FIRST = 0x20, WEFT_OP_SLOTS = 0x20 };

extern struct weft_op weft_predefined_ops[WEFT_OP_SLOTS];

static inline struct weft_op *weft_op_from_handle(MPI_Op handle)
{
    uintptr_t slot = (uintptr_t)handle - WEFT_OP_FIRST;
    if (weft_likely(slot < WEFT_OP_SLOTS))
        return weft_object_from_handle(&weft_predefined_ops[slot], WEFT_KIND_OP);
    if (weft_unlikely(weft_handle_is_predefined(handle)))
        return nullptr;
    return weft_object_from_handle(handle, WEFT_KIND_OP);
}

static inline MPI_Op weft_op_handle(const struct weft_op *op)
{
    return op->handle;
}

static inline bool weft_op_predefined(const struct weft_op *op)
{
    return op->name != nullptr;
}

/* Exactly one of the functions is not null. */
struct weft_op *weft_op_create(MPI_User_function *function, MPI_User_function_c *large_function,
                               bool commutative);

/* Both do nothing to a predefined operator. */
void weft_op_retain(struct weft_op *op);
void weft_op_release(struct weft_op *op);

/* MPI_SUCCESS if a reduction may apply `op` to `type`, and otherwise a recorded MPI_ERR_OP. */
int weft_op_check(const struct weft_op *op, const struct weft_datatype *type);

/* result[i] = left[i] op right[i], for `count` items that lie as `type` says. `result` may be
 * `left` or `right`, and gets the same bits either way. Gaps are left alone. */
void weft_op_combine(const struct weft_op *op, const struct weft_datatype *type, const void *left,
                     const void *right, void *result, MPI_Count count);
