/* One loop, which the compiler specialises for each way to address the two sides and for each
 * class of run size, so that a small run costs one or two loads and stores and no branch. */
#include "layout/runs.h"

#include "layout/layout.h"
#include "util/compiler.h"

#include <stdint.h>
#include <string.h>

/* Above this size, memcpy's wider registers repay the call. */
enum { INLINE_BYTES = 128 };

/* Where the runs lie on one side of a copy. `listed` is a constant wherever this is inlined. */
struct side {
    char *base;
    bool listed;
    ptrdiff_t stride;
    const ptrdiff_t *offsets;
};

WEFT_INLINE struct side strided(const char *base, ptrdiff_t stride)
{
    return (struct side){.base = (char *)base, .stride = stride};
}

WEFT_INLINE struct side listed(const char *base, const ptrdiff_t *offsets)
{
    return (struct side){.base = (char *)base, .listed = true, .offsets = offsets};
}

WEFT_INLINE char *run_at(struct side side, size_t index)
{
    return side.base + (side.listed ? side.offsets[index] : (ptrdiff_t)index * side.stride);
}

WEFT_INLINE void move_runs(struct side to, struct side from, size_t size, size_t width,
                           size_t count)
{
    for (size_t i = 0; i < count; i++)
        weft_copy_ends(run_at(to, i), run_at(from, i), size, width);
}

WEFT_INLINE void move_words(struct side to, struct side from, size_t size, size_t count)
{
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        memcpy(run_at(to, i), run_at(from, i), size);
        memcpy(run_at(to, i + 1), run_at(from, i + 1), size);
        memcpy(run_at(to, i + 2), run_at(from, i + 2), size);
        memcpy(run_at(to, i + 3), run_at(from, i + 3), size);
    }
    for (; i < count; i++)
        memcpy(run_at(to, i), run_at(from, i), size);
}

typedef uint32_t __attribute__((aligned(1), may_alias)) word32;
typedef uint64_t __attribute__((aligned(1), may_alias)) word64;
typedef uint32_t __attribute__((vector_size(16), aligned(1), may_alias)) vector32;
typedef uint64_t __attribute__((vector_size(16), aligned(1), may_alias)) vector64;

/* Fills 16 bytes with runs of 4 or 8, in one store. */
WEFT_INLINE void gather_vector(char *to, struct side from, size_t first, size_t size)
{
    if (size == sizeof(word64))
        *(vector64 *)to =
            (vector64){*(word64 *)run_at(from, first), *(word64 *)run_at(from, first + 1)};
    else
        *(vector32 *)to =
            (vector32){*(word32 *)run_at(from, first), *(word32 *)run_at(from, first + 1),
                       *(word32 *)run_at(from, first + 2), *(word32 *)run_at(from, first + 3)};
}

/* The packed side is usually a ring whose lines another core last read. With fewer and wider
 * stores, more of those lines fit in the store buffer and are fetched at once. */
WEFT_INLINE void gather_words(struct side to, struct side from, size_t size, size_t count)
{
    size_t i = 0;
    if (!to.listed && to.stride == (ptrdiff_t)size) {
        size_t lanes = sizeof(vector64) / size;
        for (; i + 2 * lanes <= count; i += 2 * lanes) {
            gather_vector(to.base + i * size, from, i, size);
            gather_vector(to.base + (i + lanes) * size, from, i + lanes, size);
        }
        for (; i < count; i++)
            memcpy(run_at(to, i), run_at(from, i), size);
    } else {
        move_words(to, from, size, count);
    }
}

WEFT_INLINE void copy_runs(struct side to, struct side from, size_t size, size_t count)
{
    switch (size) {
    case 1:
        move_words(to, from, 1, count);
        return;
    case 2:
        move_words(to, from, 2, count);
        return;
    case 4:
        gather_words(to, from, 4, count);
        return;
    case 8:
        gather_words(to, from, 8, count);
        return;
    case 16:
        move_words(to, from, 16, count);
        return;
    case 24:
        move_runs(to, from, 24, 24, count);
        return;
    case 32:
        move_runs(to, from, 32, 32, count);
        return;
    case 48:
        move_runs(to, from, 48, 48, count);
        return;
    case 64:
        move_runs(to, from, 64, 64, count);
        return;
    default:
        break;
    }
    if (size < 4)
        move_runs(to, from, size, 2, count);
    else if (size < 8)
        move_runs(to, from, size, 4, count);
    else if (size < 16)
        move_runs(to, from, size, 8, count);
    else if (size < 32)
        move_runs(to, from, size, 16, count);
    else if (size < 64)
        move_runs(to, from, size, 32, count);
    else if (size <= INLINE_BYTES)
        move_runs(to, from, size, 64, count);
    else
        for (size_t i = 0; i < count; i++)
            memcpy(run_at(to, i), run_at(from, i), size);
}

void weft_runs_copy(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                    size_t size, size_t count)
{
    copy_runs(strided(to, to_stride), strided(from, from_stride), size, count);
}

void weft_runs_gather(char *packed, const char *memory, const ptrdiff_t *offsets, size_t size,
                      size_t count)
{
    copy_runs(strided(packed, (ptrdiff_t)size), listed(memory, offsets), size, count);
}

void weft_runs_scatter(const char *packed, char *memory, const ptrdiff_t *offsets, size_t size,
                       size_t count)
{
    copy_runs(listed(memory, offsets), strided(packed, (ptrdiff_t)size), size, count);
}

WEFT_INLINE void move_any_run(char *to, const char *from, size_t size)
{
    if (size > 64)
        memcpy(to, from, size);
    else if (size > 32)
        weft_copy_ends(to, from, size, 32);
    else if (size > 16)
        weft_copy_ends(to, from, size, 16);
    else if (size >= 8)
        weft_copy_ends(to, from, size, 8);
    else if (size >= 4)
        weft_copy_ends(to, from, size, 4);
    else if (size >= 2)
        weft_copy_ends(to, from, size, 2);
    else
        *to = *from;
}

void weft_runs_gather_uneven(char *packed, const char *memory, const ptrdiff_t *offsets,
                             const size_t *starts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = starts[i + 1] - starts[i];
        move_any_run(packed, memory + offsets[i], size);
        packed += size;
    }
}

void weft_runs_scatter_uneven(const char *packed, char *memory, const ptrdiff_t *offsets,
                              const size_t *starts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = starts[i + 1] - starts[i];
        move_any_run(memory + offsets[i], packed, size);
        packed += size;
    }
}
