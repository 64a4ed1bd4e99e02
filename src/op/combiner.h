/* A receive buffer that combines what arrives with another array, and stores the result. The
 * message is read where the transport left it, which saves a pass over the data. */
#pragma once

#include "layout/tree.h"
#include "op/kernels.h"
#include "op/op.h"

struct weft_combiner {
    struct weft_layout layout;
    weft_kernel *kernel;
    size_t item_bytes;
    const char *operand;
    bool operand_is_left;
};

/* False if the operator is the program's, which only the calling thread may run, or if the items
 * have gaps or could straddle two fragments. */
bool weft_combiner_init(struct weft_combiner *combiner, const struct weft_op *op,
                        const struct weft_datatype *type, const void *operand,
                        bool operand_is_left);
