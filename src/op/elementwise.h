/* Macros that write the kernels for one kind of number, and their entries in a table. `prefix`
 * starts the kernels' names, and `attributes` goes before each. The including file defines
 * LOOP_HINT, which goes before each loop. */
#pragma once

#include "op/kernels.h"

// NOLINTBEGIN(bugprone-macro-parentheses): types and attributes cannot be in parentheses

/* `expression` combines `a` and `b`. An element has `parts` numbers, each combined alone. */
#define KERNEL(attributes, name, Type, parts, expression)                                          \
    attributes static void name(const void *left, const void *right, void *result, size_t count)   \
    {                                                                                              \
        typedef Type __attribute__((aligned(1), may_alias)) number;                                \
        LOOP_HINT                                                                                  \
        for (size_t i = 0; i < (parts) * count; i++) {                                             \
            Type a = ((const number *)left)[i], b = ((const number *)right)[i];                    \
            ((number *)result)[i] = (Type)(expression);                                            \
        }                                                                                          \
    }

// NOLINTEND(bugprone-macro-parentheses)

#define ORDER_KERNELS(attributes, prefix, Type)                                                    \
    KERNEL(attributes, prefix##_min, Type, 1, b < a ? b : a)                                       \
    KERNEL(attributes, prefix##_max, Type, 1, b > a ? b : a)

#define ORDER_ENTRIES(prefix) [WEFT_MIN] = prefix##_min, [WEFT_MAX] = prefix##_max

/* Signed integers share the unsigned arithmetic, which wraps and gives the same bits. */
#define INTEGER_KERNELS(attributes, prefix, Signed, Unsigned)                                      \
    KERNEL(attributes, prefix##_sum, Unsigned, 1, a + b)                                           \
    KERNEL(attributes, prefix##_prod, Unsigned, 1, 1U * a * b)                                     \
    KERNEL(attributes, prefix##_band, Unsigned, 1, (a & b))                                        \
    KERNEL(attributes, prefix##_bor, Unsigned, 1, a | b)                                           \
    KERNEL(attributes, prefix##_bxor, Unsigned, 1, a ^ b)                                          \
    KERNEL(attributes, prefix##_land, Unsigned, 1, (a != 0) & (b != 0))                            \
    KERNEL(attributes, prefix##_lor, Unsigned, 1, (a | b) != 0)                                    \
    KERNEL(attributes, prefix##_lxor, Unsigned, 1, (a != 0) ^ (b != 0))                            \
    ORDER_KERNELS(attributes, prefix##_signed, Signed)

#define INTEGER_ENTRIES(prefix, sign)                                                              \
    {[WEFT_SUM] = prefix##_sum, [WEFT_PROD] = prefix##_prod, [WEFT_BAND] = prefix##_band,          \
     [WEFT_BOR] = prefix##_bor, [WEFT_BXOR] = prefix##_bxor, [WEFT_LAND] = prefix##_land,          \
     [WEFT_LOR] = prefix##_lor, [WEFT_LXOR] = prefix##_lxor, ORDER_ENTRIES(prefix##_##sign)}

#define REAL_KERNELS(attributes, prefix, Type)                                                     \
    KERNEL(attributes, prefix##_sum, Type, 1, a + b)                                               \
    KERNEL(attributes, prefix##_prod, Type, 1, (a * b))                                            \
    KERNEL(attributes, prefix##_complex_sum, Type, 2, a + b)                                       \
    ORDER_KERNELS(attributes, prefix, Type)

#define REAL_ENTRIES(prefix)                                                                       \
    {[WEFT_SUM] = prefix##_sum, [WEFT_PROD] = prefix##_prod, ORDER_ENTRIES(prefix)}
