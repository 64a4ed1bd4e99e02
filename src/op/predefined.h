/* weft_op_combine() for a predefined operator. */
#pragma once

#include "op/kernels.h"
#include "op/op.h"

/* NULL if the operator is not defined on the type's elements. */
weft_kernel *weft_op_kernel(const struct weft_op *op, const struct weft_datatype *type);

void weft_op_combine_predefined(const struct weft_op *op, const struct weft_datatype *type,
                                const void *left, const void *right, void *result, MPI_Count count);
