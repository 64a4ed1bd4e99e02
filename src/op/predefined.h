/* weft_op_combine() for a predefined operator. */
#pragma once

#include "op/op.h"

void weft_op_combine_predefined(const struct weft_op *op, const struct weft_datatype *type,
                                const void *left, const void *right, void *result, MPI_Count count);
