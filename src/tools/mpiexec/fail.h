/* Failures of mpiexec itself. */
#pragma once

#include <err.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

/* Passes on the result of a system call that must not fail. */
static inline int must(int result, const char *action)
{
    if (result < 0)
        err(EXIT_FAILURE, "cannot %s", action);
    return result;
}
