/* Checks of calls that must fail, under MPI_ERRORS_RETURN. */
#pragma once

#include "support/check.h"

#include <string.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

static inline bool is_error(int code, int class, const char *words)
{
    char text[MPI_MAX_ERROR_STRING];
    int found, length;
    MPI_Error_class(code, &found);
    MPI_Error_string(code, text, &length);
    bool matches = found == class && strstr(text, words);
    if (!matches)
        fprintf(stderr, "the call gave class %d: %s\n", found, text);
    return matches;
}

/* The call returns an error of that class, whose text includes `words`. */
#define EXPECT_ERROR(call, class, words) CHECK(is_error(call, class, words))
