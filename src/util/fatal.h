/* Failures that no caller can recover from, and allocation of the library's own bookkeeping. */
#pragma once

#include "util/compiler.h"

/* Prints "weft: " and the message as one line on stderr, and ends the process. */
[[noreturn]] void weft_fatal(const char *format, ...) WEFT_PRINTF(1);

/* These end the process when memory runs out. Release the result with free(). */
void *weft_allocate(size_t bytes);
void *weft_allocate_zeroed(size_t count, size_t size);
void *weft_reallocate(void *memory, size_t count, size_t size);

/* Returns `array`, perhaps moved, with room for one more than its `count` items. It doubles, so an
 * array that grows only in this way need not record its capacity. */
void *weft_make_room(void *array, size_t count, size_t size);

/* Zeroed, and sharing no cache line with another allocation. */
void *weft_allocate_lines(size_t bytes);
