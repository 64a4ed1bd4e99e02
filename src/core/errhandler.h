/* Error handlers. They are immutable. */
#pragma once

#include "core/object.h"

#include <mpi.h>
#include <stddef.h>

struct weft_errhandler {
    enum weft_kind kind;
    MPI_Errhandler handle;
    enum weft_kind purpose;                 /* the kind of object that the function takes */
    MPI_Comm_errhandler_function *function; /* null in a predefined handler */
    atomic_long references;
};

/* In the order of their handles. */
enum { WEFT_ERRORS_ARE_FATAL, WEFT_ERRORS_ABORT, WEFT_ERRORS_RETURN, WEFT_PREDEFINED_ERRHANDLERS };
extern struct weft_errhandler weft_predefined_errhandlers[WEFT_PREDEFINED_ERRHANDLERS];

static inline struct weft_errhandler *weft_errhandler_from_handle(MPI_Errhandler handle)
{
    if (!weft_handle_is_predefined(handle))
        return weft_object_from_handle(handle, WEFT_KIND_ERRHANDLER);
    uintptr_t index = (uintptr_t)handle - (uintptr_t)MPI_ERRORS_ARE_FATAL;
    return index < WEFT_PREDEFINED_ERRHANDLERS ? &weft_predefined_errhandlers[index] : nullptr;
}

static inline MPI_Errhandler weft_errhandler_handle(const struct weft_errhandler *errhandler)
{
    return errhandler->handle;
}

/* The functions for every kind of object differ only in the type of the handle. */
struct weft_errhandler *weft_errhandler_create(enum weft_kind purpose,
                                               MPI_Comm_errhandler_function *function);
struct weft_errhandler *weft_errhandler_retain(struct weft_errhandler *errhandler);
void weft_errhandler_release(struct weft_errhandler *errhandler);

/* A handler that ends the job prints `message` first. */
void weft_errhandler_invoke(const struct weft_errhandler *errhandler, MPI_Comm comm, int code,
                            const char *message);
