#include "layout/sieve.h"

#include "layout/tree.h"
#include "util/compiler.h"

#if WEFT_HAS_SIEVE

#include <immintrin.h>

#define WITH_BYTE_MASKS __attribute__((target("avx512bw,avx512vbmi2,bmi2,popcnt")))

enum { WINDOW = 64, LEAST_RUNS = 3 };

static bool has_byte_masks(void)
{
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2") &&
           __builtin_cpu_supports("bmi2");
}

/* Adds the bytes of `shape`. Fails unless they are in the window, and above those already there. */
static bool mark(uint64_t *mask, struct weft_shape shape, ptrdiff_t origin)
{
    if (shape.offset < 0 || shape.offset >= WINDOW || shape.size > WINDOW)
        return false;
    ptrdiff_t start = origin + shape.offset;
    if (start + (ptrdiff_t)shape.size > WINDOW || *mask >> start)
        return false;
    if (!shape.tree)
        *mask |= UINT64_MAX >> (WINDOW - shape.size) << start;
    for (size_t i = 0; shape.tree && i < shape.tree->count; i++)
        if (!mark(mask, weft_tree_part(shape.tree, i), start))
            return false;
    return true;
}

struct weft_sieve weft_sieve_for(struct weft_shape item, ptrdiff_t stride)
{
    struct weft_sieve sieve = {};
    if (!has_byte_masks())
        return sieve;
    item.offset = 0;
    for (uint64_t mask = 0; mark(&mask, item, 0); item.offset += stride)
        sieve = (struct weft_sieve){mask, item.offset + stride};
    int runs = __builtin_popcountll(sieve.mask & ~(sieve.mask << 1));
    return runs >= LEAST_RUNS ? sieve : (struct weft_sieve){};
}

/* `front` selects as many bytes as `mask` does, from the first on. */
WITH_BYTE_MASKS WEFT_INLINE void sift(char *packed, uint64_t front, char *memory, uint64_t mask,
                                      bool packing)
{
    if (packing) {
        __m512i window = _mm512_maskz_loadu_epi8(mask, memory);
        _mm512_mask_storeu_epi8(packed, front, _mm512_mask_compress_epi8(window, mask, window));
    } else {
        __m512i data = _mm512_maskz_loadu_epi8(front, packed);
        _mm512_mask_storeu_epi8(memory, mask, _mm512_mask_expand_epi8(data, mask, data));
    }
}

WITH_BYTE_MASKS WEFT_INLINE void sift_all(struct weft_sieve sieve, char *packed, char *memory,
                                          size_t bytes, bool packing)
{
    size_t held = (size_t)__builtin_popcountll(sieve.mask);
    uint64_t front = _bzhi_u64(UINT64_MAX, held);
    for (; bytes > held; bytes -= held, packed += held, memory += sieve.step)
        sift(packed, front, memory, sieve.mask, packing);
    front = _bzhi_u64(UINT64_MAX, bytes);
    sift(packed, front, memory, _pdep_u64(front, sieve.mask), packing);
}

WITH_BYTE_MASKS void weft_sieve_pack(struct weft_sieve sieve, char *packed, const char *memory,
                                     size_t bytes)
{
    sift_all(sieve, packed, (char *)memory, bytes, true);
}

WITH_BYTE_MASKS void weft_sieve_unpack(struct weft_sieve sieve, const char *packed, char *memory,
                                       size_t bytes)
{
    sift_all(sieve, (char *)packed, memory, bytes, false);
}

#endif
