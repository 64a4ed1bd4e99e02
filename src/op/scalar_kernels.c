/* Kernels for wide and narrow numbers, complex products and value-index pairs. */
#include "op/elementwise.h"

#define LOOP_HINT

INTEGER_KERNELS(, int128, weft_int128, weft_uint128)
REAL_KERNELS(, long_double, long double)
REAL_KERNELS(, quad, weft_float128)

/* The textbook product, as Fortran has it, with each step rounded. */
#define COMPLEX_PRODUCT(name, Type)                                                                \
    static void name(const void *left, const void *right, void *result, size_t count)              \
    {                                                                                              \
        typedef Type __attribute__((aligned(1), may_alias)) number;                                \
        for (size_t i = 0; i < 2 * count; i += 2) {                                                \
            const number *a = (const number *)left + i, *b = (const number *)right + i;            \
            Type real = (Type)(a[0] * b[0] - a[1] * b[1]);                                         \
            Type imaginary = (Type)(a[0] * b[1] + a[1] * b[0]);                                    \
            ((number *)result)[i] = real;                                                          \
            ((number *)result)[i + 1] = imaginary;                                                 \
        }                                                                                          \
    }

COMPLEX_PRODUCT(float_complex_prod, float)
COMPLEX_PRODUCT(double_complex_prod, double)
COMPLEX_PRODUCT(long_double_complex_prod, long double)
COMPLEX_PRODUCT(quad_complex_prod, weft_float128)

#define COMPLEX_ENTRIES(prefix)                                                                    \
    {[WEFT_SUM] = prefix##_complex_sum, [WEFT_PROD] = prefix##_complex_prod}

#ifdef __FLT16_MAX__
__extension__ typedef _Float16 half;
REAL_KERNELS(, half, half)
COMPLEX_PRODUCT(half_complex_prod, half)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): types and operators cannot be in parentheses

/* Of equal values, the lower index wins. Padding is neither read nor written. */
#define LOCATION_KERNEL(name, Pair, beats)                                                         \
    static void name(const void *left, const void *right, void *result, size_t count)              \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            const Pair *a = (const Pair *)left + i, *b = (const Pair *)right + i;                  \
            bool b_wins =                                                                          \
                b->value beats a->value || (b->value == a->value && b->index < a->index);          \
            const Pair *winner = b_wins ? b : a;                                                   \
            ((Pair *)result)[i].value = winner->value;                                             \
            ((Pair *)result)[i].index = winner->index;                                             \
        }                                                                                          \
    }

/* A pair lies as a C structure in an array of its own type, and has no padding once packed. */
#define PAIR_KERNELS(handle, pair, Value, Index, ...)                                              \
    struct padded_##pair {                                                                         \
        Value value;                                                                               \
        Index index;                                                                               \
    };                                                                                             \
    struct __attribute__((packed)) packed_##pair {                                                 \
        Value value;                                                                               \
        Index index;                                                                               \
    };                                                                                             \
    LOCATION_KERNEL(padded_##pair##_minloc, struct padded_##pair, <)                               \
    LOCATION_KERNEL(padded_##pair##_maxloc, struct padded_##pair, >)                               \
    LOCATION_KERNEL(packed_##pair##_minloc, struct packed_##pair, <)                               \
    LOCATION_KERNEL(packed_##pair##_maxloc, struct packed_##pair, >)

// NOLINTEND(bugprone-macro-parentheses)

WEFT_PAIR_DATATYPES(PAIR_KERNELS)

#define LOCATION_ENTRIES(prefix) {[WEFT_MINLOC] = prefix##_minloc, [WEFT_MAXLOC] = prefix##_maxloc}

#define PAIR_ENTRIES(handle, pair, ...)                                                            \
    [WEFT_PADDED_##pair] = LOCATION_ENTRIES(padded_##pair),                                        \
    [WEFT_PACKED_##pair] = LOCATION_ENTRIES(packed_##pair),

weft_kernel_table weft_scalar_kernels = {[WEFT_INT128] = INTEGER_ENTRIES(int128, signed),
                                         [WEFT_LONG_DOUBLE] = REAL_ENTRIES(long_double),
                                         [WEFT_QUAD] = REAL_ENTRIES(quad),
                                         [WEFT_FLOAT2] = {[WEFT_PROD] = float_complex_prod},
                                         [WEFT_DOUBLE2] = {[WEFT_PROD] = double_complex_prod},
                                         [WEFT_LONG_DOUBLE2] = COMPLEX_ENTRIES(long_double),
                                         [WEFT_QUAD2] = COMPLEX_ENTRIES(quad),
#ifdef __FLT16_MAX__
                                         [WEFT_HALF] = REAL_ENTRIES(half),
                                         [WEFT_HALF2] = COMPLEX_ENTRIES(half),
#endif
                                         WEFT_PAIR_DATATYPES(PAIR_ENTRIES)};
