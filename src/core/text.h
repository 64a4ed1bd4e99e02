/* Strings that MPI limits in length. A capacity is at least 1, and includes the terminator. */
#pragma once

#include "util/fatal.h"

#include <string.h>

/* Copies as much as fits, and returns that length. */
static inline int weft_text_copy(char *to, size_t capacity, const char *from)
{
    size_t length = strnlen(from, capacity - 1);
    memcpy(to, from, length);
    to[length] = '\0';
    return (int)length;
}

/* Release the result with free(). */
static inline char *weft_text_duplicate(const char *text, size_t capacity)
{
    size_t needed = strnlen(text, capacity - 1) + 1;
    char *copy = weft_allocate(needed);
    weft_text_copy(copy, needed, text);
    return copy;
}
