#include "core/errhandler.h"

#include "launch/job.h"
#include "util/fatal.h"

#include <stdio.h>
#include <unistd.h>

struct weft_errhandler weft_predefined_errhandlers[WEFT_PREDEFINED_ERRHANDLERS] = {
    [WEFT_ERRORS_ARE_FATAL] = {.kind = WEFT_KIND_ERRHANDLER, .handle = MPI_ERRORS_ARE_FATAL},
    [WEFT_ERRORS_ABORT] = {.kind = WEFT_KIND_ERRHANDLER, .handle = MPI_ERRORS_ABORT},
    [WEFT_ERRORS_RETURN] = {.kind = WEFT_KIND_ERRHANDLER, .handle = MPI_ERRORS_RETURN},
};

struct weft_errhandler *weft_errhandler_create(enum weft_kind purpose,
                                               MPI_Comm_errhandler_function *function)
{
    struct weft_errhandler *errhandler = weft_allocate(sizeof *errhandler);
    *errhandler = (struct weft_errhandler){.kind = WEFT_KIND_ERRHANDLER,
                                           .handle = (MPI_Errhandler)errhandler,
                                           .purpose = purpose,
                                           .function = function,
                                           .references = 1};
    return errhandler;
}

struct weft_errhandler *weft_errhandler_retain(struct weft_errhandler *errhandler)
{
    if (errhandler->function)
        weft_reference_take(&errhandler->references);
    return errhandler;
}

void weft_errhandler_release(struct weft_errhandler *errhandler)
{
    if (errhandler->function && weft_reference_drop(&errhandler->references))
        weft_object_free(errhandler);
}

void weft_errhandler_invoke(const struct weft_errhandler *errhandler, MPI_Comm comm, int code,
                            const char *message)
{
    if (errhandler->function) {
        errhandler->function(&comm, &code);
    } else if (errhandler->handle != MPI_ERRORS_RETURN) {
        dprintf(STDERR_FILENO, "weft: %s\n", message);
        weft_job_abort(code);
    }
}
