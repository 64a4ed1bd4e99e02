/* Checks of what a failed call tells the program. */
#pragma once

#include "support/check.h"

#include <string.h>

/* Like start(), and errors then return. */
static inline void start_returning(int ranks)
{
    start(ranks);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

static inline void check_refusal(const char *file, int line, const char *call, int code,
                                 int expected_class, const char *cause)
{
    char message[MPI_MAX_ERROR_STRING] = "", opening[100];
    int class = MPI_SUCCESS, length = 0;
    MPI_Error_class(code, &class);
    MPI_Error_string(code, message, &length);
    snprintf(opening, sizeof opening, "%.*s on rank %d: ", (int)strcspn(call, "("), call, rank);
    if (class != expected_class || length != (int)strlen(message) ||
        strstr(message, opening) != message || !strstr(message, cause)) {
        fprintf(stderr, "got class %d and '%s', not class %d and '%s'\n", class, message,
                expected_class, cause);
        check_failed(file, line, call);
    }
}

/* The call fails with this class, and a message that names it, this rank and the cause. */
#define REFUSED(call, class, cause) check_refusal(__FILE__, __LINE__, #call, call, class, cause)
