/* The cause of a failure. The code that finds it describes it once and returns an error class;
 * callers pass that up, and the binding invokes the error handler. */
#pragma once

#include "util/compiler.h"

#include <mpi.h>
#include <stdint.h>

/* Records the cause for this thread, and returns `code`. */
WEFT_COLD int weft_error(int code, const char *format, ...) WEFT_PRINTF(2);

/* Likewise, for a call with no communicator argument: the error goes to the handler of the
 * communicator with this context id (comm->id, request->context_id). */
WEFT_COLD int weft_error_in(uint64_t context_id, int code, const char *format, ...) WEFT_PRINTF(3);

/* What this thread last recorded, to be quoted in a further weft_error(). */
const char *weft_error_cause(void);

/* For bindings: reports the failure of `call` to the error handler, and returns `code` if that
 * returns. With no valid `comm`, the handler is MPI_COMM_SELF's. */
WEFT_COLD int weft_error_raise(const char *call, MPI_Comm comm, int code);

/* The text of a valid code, with the details of this thread's last error if it had that code. */
void weft_error_describe(int code, char text[MPI_MAX_ERROR_STRING]);
