#include "op/combiner.h"

#include "op/predefined.h"

static void combine(const struct weft_layout *layout, void *base, size_t offset, const void *packed,
                    size_t bytes)
{
    const struct weft_combiner *self = weft_container_of(layout, struct weft_combiner, layout);
    const void *operand = self->operand + offset;
    self->kernel(self->operand_is_left ? operand : packed, self->operand_is_left ? packed : operand,
                 (char *)base + offset, bytes / self->item_bytes);
}

bool weft_combiner_init(struct weft_combiner *combiner, const struct weft_op *op,
                        const struct weft_datatype *type, const void *operand, bool operand_is_left)
{
    if (!weft_op_predefined(op) || !weft_datatype_predefined(type) || type->size != type->extent ||
        __builtin_popcountll((unsigned long long)type->size) != 1)
        return false;
    *combiner = (struct weft_combiner){.layout.sink = combine,
                                       .kernel = weft_op_kernel(op, type),
                                       .item_bytes = (size_t)type->size,
                                       .operand = operand,
                                       .operand_is_left = operand_is_left};
    return true;
}
