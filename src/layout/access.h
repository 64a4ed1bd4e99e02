/* Tells ThreadSanitizer of an access to a buffer, without making it. Only the library that checks
 * users' programs does so; see util/sanitizer.h. */
#pragma once

#include "layout/layout.h"

enum weft_access { WEFT_READS, WEFT_WRITES };

/* The access is the fiber's, or if that is null, the calling thread's. Gaps are left out. */
#ifdef WEFT_WATCH_BUFFERS
void weft_buffer_declare(const struct weft_buffer *buffer, enum weft_access access, void *fiber);
#else
#define weft_buffer_declare(buffer, access, fiber) ((void)0)
#endif
