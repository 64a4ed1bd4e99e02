/* Compiler hints, and the few macros that every layer uses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define WEFT_CACHE_LINE 64

#define weft_likely(condition) __builtin_expect(!!(condition), 1)
#define weft_unlikely(condition) __builtin_expect(!!(condition), 0)

#define WEFT_INLINE static inline __attribute__((always_inline))
/* Defines a function that other files call, and that link-time optimisation inlines there. */
#define WEFT_LINK_INLINE extern inline __attribute__((always_inline))
#define WEFT_NOINLINE __attribute__((noinline))
#define WEFT_COLD __attribute__((cold, noinline))
#define WEFT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define weft_length_of(array) (sizeof(array) / sizeof *(array))
#define weft_container_of(pointer, type, member)                                                   \
    ((type *)((char *)(pointer) - offsetof(type, member)))

/* Runs its statement with `bit` at the number of each bit that is set in `mask`, lowest first. */
#define weft_for_each_bit(bit, mask)                                                               \
    for (uint64_t bit##_rest = (mask), bit = 0;                                                    \
         bit##_rest && (bit = (uint64_t)__builtin_ctzll(bit##_rest), true);                        \
         bit##_rest &= bit##_rest - 1)

static inline size_t weft_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t weft_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* Where the bounds cross, `most` holds. */
static inline int64_t weft_clamp(int64_t value, int64_t least, int64_t most)
{
    value = value < least ? least : value;
    return value < most ? value : most;
}

/* `step` is a power of two. */
static inline size_t weft_round_up(size_t value, size_t step)
{
    return (value + step - 1) & ~(step - 1);
}
