/* Packs small items a register at a time, on processors that can load and store chosen bytes of a
 * 64-byte window and squeeze out the others. Bytes that are not chosen are never accessed. */
#pragma once

#include "layout/shape.h"
#include "util/sanitizer.h"

/* Sanitizers do not see masked accesses, so their builds copy run by run. */
#if defined(__x86_64__) && !defined(WEFT_TSAN) && !defined(__SANITIZE_ADDRESS__)
#define WEFT_HAS_SIEVE 1
#else
#define WEFT_HAS_SIEVE 0
#endif

struct weft_sieve {
    uint64_t mask;  /* the bytes of a window that hold data; 0 if there is no sieve */
    ptrdiff_t step; /* from one window to the next */
};

/* For copies of `item` that lie `stride` apart. Windows start at an item's first packed byte. */
struct weft_sieve weft_sieve_for(struct weft_shape item, ptrdiff_t stride);

void weft_sieve_pack(struct weft_sieve sieve, char *packed, const char *memory, size_t bytes);
void weft_sieve_unpack(struct weft_sieve sieve, const char *packed, char *memory, size_t bytes);
