/* The loops behind the predefined operators.
 *
 * Each element is worked out alone, with the rounding that C gives it, so the result does not
 * depend on the instruction set or on how an array is cut into pieces. */
#pragma once

#include "datatype/predefined.h"

/* result[i] = left[i] op right[i], at any alignment. `result` may be `left` or `right`. */
typedef void weft_kernel(const void *left, const void *right, void *result, size_t count);

enum weft_arithmetic {
    WEFT_SUM,
    WEFT_PROD,
    WEFT_MIN,
    WEFT_MAX,
    WEFT_BAND,
    WEFT_BOR,
    WEFT_BXOR,
    WEFT_LAND,
    WEFT_LOR,
    WEFT_LXOR,
    WEFT_MINLOC,
    WEFT_MAXLOC,
    WEFT_OPERATIONS
};

#define WEFT_PAIR_REPRESENTATIONS(handle, pair, ...) WEFT_PADDED_##pair, WEFT_PACKED_##pair,

/* How an element is stored. A name that ends in 2 is a complex number. */
enum weft_representation {
    WEFT_INT8,
    WEFT_INT16,
    WEFT_INT32,
    WEFT_INT64,
    WEFT_INT128,
    WEFT_UINT8,
    WEFT_UINT16,
    WEFT_UINT32,
    WEFT_UINT64,
    WEFT_HALF,
    WEFT_FLOAT,
    WEFT_DOUBLE,
    WEFT_LONG_DOUBLE,
    WEFT_QUAD,
    WEFT_HALF2,
    WEFT_FLOAT2,
    WEFT_DOUBLE2,
    WEFT_LONG_DOUBLE2,
    WEFT_QUAD2,
    WEFT_PAIR_DATATYPES(WEFT_PAIR_REPRESENTATIONS) WEFT_REPRESENTATIONS,
    WEFT_CHAR = (char)-1 < 0 ? WEFT_INT8 : WEFT_UINT8,
};

typedef weft_kernel *const weft_kernel_table[WEFT_REPRESENTATIONS][WEFT_OPERATIONS];

/* The kernels that vector instructions speed up, in the widest form that this processor runs. */
weft_kernel_table *weft_vector_kernels(void);

/* The rest. */
extern weft_kernel_table weft_scalar_kernels;
