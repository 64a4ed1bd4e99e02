#include "util/fatal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void weft_fatal(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "weft: %s\n", message);
    _exit(EXIT_FAILURE);
}

static void *require(void *memory, size_t count, size_t size)
{
    if (!memory)
        weft_fatal("out of memory: cannot allocate %zu x %zu bytes", count, size);
    return memory;
}

void *weft_allocate(size_t bytes)
{
    return require(malloc(weft_max(bytes, 1)), 1, bytes);
}

void *weft_allocate_zeroed(size_t count, size_t size)
{
    return require(calloc(weft_max(count, 1), size), count, size);
}

void *weft_reallocate(void *memory, size_t count, size_t size)
{
    return require(reallocarray(memory, weft_max(count, 1), size), count, size);
}

void *weft_make_room(void *array, size_t count, size_t size)
{
    bool may_be_full = (count & (count - 1)) == 0;
    return may_be_full ? weft_reallocate(array, 2 * count, size) : array;
}

void *weft_allocate_lines(size_t bytes)
{
    /* Processors fetch lines in pairs. */
    size_t pair = (size_t)2 * WEFT_CACHE_LINE;
    bytes = weft_round_up(bytes, pair);
    return memset(require(aligned_alloc(pair, bytes), 1, bytes), 0, bytes);
}
