/* weft_op_combine() for a predefined operator. */
#pragma once

#include "op/kernels.h"
#include "op/op.h"

/* Null if the operator is not defined on the type's elements. */
weft_kernel *weft_op_kernel(const struct weft_op *op, const struct weft_datatype *type);

/* For items of a predefined type that lie with no padding. */
weft_kernel *weft_op_packed_kernel(const struct weft_op *op, const struct weft_datatype *basic);

/* Of a predefined type. Bytes and logicals are discrete as well. */
bool weft_datatype_is_integer(const struct weft_datatype *type);
bool weft_datatype_is_discrete(const struct weft_datatype *type);

void weft_op_combine_predefined(const struct weft_op *op, const struct weft_datatype *type,
                                const void *left, const void *right, void *result, MPI_Count count);
