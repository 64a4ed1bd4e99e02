/* Operators that a program defines. */
#include "op/op.h"

#include "op/predefined.h"
#include "util/fatal.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct weft_op *weft_op_create(MPI_User_function *function, MPI_User_function_c *large_function,
                               bool commutative)
{
    struct weft_op *op = weft_allocate_zeroed(1, sizeof *op);
    op->kind = WEFT_KIND_OP;
    op->commutative = commutative;
    op->handle = (MPI_Op)op;
    op->function = function;
    op->large_function = large_function;
    atomic_init(&op->references, 1);
    return op;
}

void weft_op_retain(struct weft_op *op)
{
    if (!weft_op_predefined(op))
        weft_reference_take(&op->references);
}

void weft_op_release(struct weft_op *op)
{
    if (weft_op_predefined(op) || !weft_reference_drop(&op->references))
        return;
    /* A stale handle then fails its check, until the memory is used again. */
    explicit_bzero(&op->kind, sizeof op->kind);
    free(op);
}

/* inout[i] = in[i] op inout[i]. The function gets copies of the length and the handle, since it
 * may write to them. */
static void call_function(const struct weft_op *op, const struct weft_datatype *type,
                          const void *in, void *inout, MPI_Count count)
{
    if (op->large_function) {
        op->large_function((void *)in, inout, &count, &(MPI_Datatype){type->handle});
        return;
    }
    for (MPI_Count done = 0; done < count; done += INT_MAX) {
        int length = count - done < INT_MAX ? (int)(count - done) : INT_MAX;
        op->function(weft_datatype_item(type, in, done), weft_datatype_item(type, inout, done),
                     &length, &(MPI_Datatype){type->handle});
    }
}

/* The function overwrites its right operand, so this works on a copy of that. Swapping the operands
 * of a commutative function would save the copy, but ties and NaNs could then differ by rank. */
static void combine_into_left(const struct weft_op *op, const struct weft_datatype *type,
                              void *left, const void *right, MPI_Count count)
{
    enum { PIECE_BYTES = 4096 };
    size_t item_bytes = weft_max((size_t)type->size, (size_t)llabs(type->extent));
    MPI_Count piece = (MPI_Count)weft_min((size_t)count, weft_max(PIECE_BYTES / item_bytes, 1));
    struct weft_room room = weft_datatype_room(type, piece);
    alignas(max_align_t) char local[2 * PIECE_BYTES];
    void *allocation = room.bytes > sizeof local ? weft_allocate(room.bytes) : nullptr;
    void *copy = weft_displace(allocation ? allocation : local, room.base);
    for (MPI_Count done = 0; done < count; done += piece) {
        MPI_Count length = count - done < piece ? count - done : piece;
        void *target = weft_datatype_item(type, left, done);
        weft_datatype_copy(type, copy, weft_datatype_item(type, right, done), length);
        call_function(op, type, target, copy, length);
        weft_datatype_copy(type, target, copy, length);
    }
    free(allocation);
}

void weft_op_combine(const struct weft_op *op, const struct weft_datatype *type, const void *left,
                     const void *right, void *result, MPI_Count count)
{
    if (count == 0 || type->size == 0)
        return;
    if (weft_op_predefined(op)) {
        weft_op_combine_predefined(op, type, left, right, result, count);
    } else if (result == left) {
        combine_into_left(op, type, result, right, count);
    } else {
        if (result != right)
            weft_datatype_copy(type, result, right, count);
        call_function(op, type, left, result, count);
    }
}
