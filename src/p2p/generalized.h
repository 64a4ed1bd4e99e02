/* Requests whose work the program does itself. */
#pragma once

#include <mpi.h>

struct weft_generalized_callbacks {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *state;
};

MPI_Request weft_generalized_create(const struct weft_generalized_callbacks *callbacks);

/* From any thread. `handle` is checked, but may be of any kind. */
int weft_generalized_complete(MPI_Request handle);
