/* The cause of a failure. The code that finds it describes it once and returns an error class;
 * callers pass that up, and the binding invokes the error handler. */
#pragma once

#include "progress/engine.h"
#include "util/compiler.h"

#include <mpi.h>
#include <stdint.h>

/* weft_error(code, format, ...) records the cause for this thread, and returns `code`. As a macro,
 * it lets the compiler see that the caller fails, which keeps registers free on the usual path. */
#define weft_error(code, ...) weft_error_in(WEFT_CONTEXT_SELF, code, __VA_ARGS__)

/* Likewise, for a call with no communicator argument: the error goes to the handler of the
 * communicator with this context id (comm->id, request->context_id). */
#define weft_error_in(id, code, ...) weft_error_code((weft_error_record(id, __VA_ARGS__), (code)))

WEFT_COLD void weft_error_record(uint64_t context_id, const char *format, ...) WEFT_PRINTF(2);

WEFT_INLINE int weft_error_code(int code)
{
    return code;
}

/* Once the network has failed, records that as weft_error_in() does, and returns its class. Until
 * then, MPI_SUCCESS. It halts the engine: see progress/failure.h. */
int weft_error_check_network(uint64_t context_id);

enum { WEFT_ERR_DAMAGED = MPI_ERR_OTHER };

/* For a receive with WEFT_FAULT_DAMAGED: likewise records that, and returns the class above. */
WEFT_COLD int weft_error_damaged(const struct weft_request *receive);

/* What this thread last recorded, to be quoted in a further weft_error(). */
const char *weft_error_cause(void);

/* For bindings: reports the failure of `call` to the error handler, and returns `code` if that
 * returns. With no valid `comm`, the handler is MPI_COMM_SELF's. */
WEFT_COLD int weft_error_raise(const char *call, MPI_Comm comm, int code);

/* The text of a valid code, with the details of this thread's last error if it had that code. */
void weft_error_describe(int code, char text[MPI_MAX_ERROR_STRING]);
