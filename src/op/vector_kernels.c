/* The same loops, compiled once for each instruction set. The choice is a test at each call, not
 * an ifunc, because a resolver runs before a sanitizer has started. */
#include "op/elementwise.h"

/* The only overlap of a kernel's arrays is an exact one, which links no two iterations. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" /* sanitizers keep loops scalar */
#define LOOP_HINT _Pragma("clang loop vectorize(assume_safety)")
#else
#define LOOP_HINT _Pragma("GCC ivdep")
#endif

#define WIDTH_KERNELS(attributes, set, bits)                                                       \
    INTEGER_KERNELS(attributes, set##_int##bits, int##bits##_t, uint##bits##_t)                    \
    ORDER_KERNELS(attributes, set##_int##bits##_unsigned, uint##bits##_t)

#define WIDTH_ENTRIES(set, bits)                                                                   \
    [WEFT_INT##bits] = INTEGER_ENTRIES(set##_int##bits, signed),                                   \
    [WEFT_UINT##bits] = INTEGER_ENTRIES(set##_int##bits, unsigned)

#define INSTRUCTION_SET(attributes, set)                                                           \
    WIDTH_KERNELS(attributes, set, 8)                                                              \
    WIDTH_KERNELS(attributes, set, 16)                                                             \
    WIDTH_KERNELS(attributes, set, 32)                                                             \
    WIDTH_KERNELS(attributes, set, 64)                                                             \
    REAL_KERNELS(attributes, set##_float, float)                                                   \
    REAL_KERNELS(attributes, set##_double, double)                                                 \
    static weft_kernel_table set = {                                                               \
        WIDTH_ENTRIES(set, 8),                                                                     \
        WIDTH_ENTRIES(set, 16),                                                                    \
        WIDTH_ENTRIES(set, 32),                                                                    \
        WIDTH_ENTRIES(set, 64),                                                                    \
        [WEFT_FLOAT] = REAL_ENTRIES(set##_float),                                                  \
        [WEFT_DOUBLE] = REAL_ENTRIES(set##_double),                                                \
        [WEFT_FLOAT2] = {[WEFT_SUM] = set##_float_complex_sum},                                    \
        [WEFT_DOUBLE2] = {[WEFT_SUM] = set##_double_complex_sum},                                  \
    };

INSTRUCTION_SET(, baseline)

#ifdef __x86_64__
INSTRUCTION_SET(__attribute__((target("avx2"))), avx2)
INSTRUCTION_SET(__attribute__((target("avx512bw,avx512dq,avx512vl"))), avx512)
#endif

weft_kernel_table *weft_vector_kernels(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return &avx512;
    if (__builtin_cpu_supports("avx2"))
        return &avx2;
#endif
    return &baseline;
}
