#include "core/error.h"

#include "core/comm.h"
#include "core/error_code.h"
#include "core/phase.h"
#include "core/text.h"
#include "launch/job.h"
#include "progress/failure.h"
#include "util/fatal.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A thread's errors. It is on the heap, since a library that may be loaded by dlopen has little
 * thread-local storage to spend. */
struct record {
    uint64_t context_id;
    char cause[MPI_MAX_ERROR_STRING - 128]; /* of the error on its way to a binding */
    int raised;                             /* the last code that reached one */
    char message[MPI_MAX_ERROR_STRING];     /* and its full text */
};

static pthread_key_t record_key;

/* Not at the first error, which other threads' errors would then have to wait for. */
__attribute__((constructor)) static void create_record_key(void)
{
    if (pthread_key_create(&record_key, free))
        weft_fatal("out of thread-specific keys");
}

static struct record *own_record(void)
{
    struct record *record = pthread_getspecific(record_key);
    if (!record) {
        record = weft_allocate_zeroed(1, sizeof *record);
        record->context_id = WEFT_CONTEXT_SELF;
        pthread_setspecific(record_key, record);
    }
    return record;
}

void weft_error_record(uint64_t context_id, const char *format, ...)
{
    struct record *record = own_record();
    char cause[sizeof record->cause]; /* the arguments may quote the previous cause */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    weft_text_copy(record->cause, sizeof record->cause, cause);
    record->context_id = context_id;
}

int weft_error_check_network(uint64_t context_id)
{
    if (!weft_failure_halt())
        return MPI_SUCCESS;
    return weft_error_in(context_id, MPI_ERR_PROC_ABORTED, "%s", weft_failure_cause());
}

int weft_error_damaged(const struct weft_request *receive)
{
    const struct weft_outcome *outcome = &receive->outcome;
    return weft_error_in(weft_request_context_id(receive), WEFT_ERR_DAMAGED,
                         "the message of %zu bytes from rank %d with tag %d fails its checksum",
                         receive->offered, outcome->source, outcome->tag);
}

const char *weft_error_cause(void)
{
    return own_record()->cause;
}

static void compose_message(struct record *record, const char *call, int code)
{
    char where[32] = "";
    if (weft_phase() >= WEFT_RUNNING)
        snprintf(where, sizeof where, " on rank %d", weft_job.rank);
    char number[32];
    snprintf(number, sizeof number, "error code %d", code);
    const char *name = weft_error_name(code);
    snprintf(record->message, sizeof record->message, "%.48s%s: %.40s%s%s", call, where,
             name ? name : number, *record->cause ? ": " : "", record->cause);
    record->raised = code;
}

/* `*comm` is the call's argument, and becomes the handle of the object that has the handler. */
static struct weft_errhandler *find_errhandler(uint64_t context_id, MPI_Comm *comm)
{
    if (weft_phase() != WEFT_RUNNING)
        return weft_comm_find_errhandler(WEFT_CONTEXT_SELF, comm);
    struct weft_comm *argument = weft_comm_from_handle(*comm);
    if (!argument)
        return weft_comm_find_errhandler(context_id, comm);
    *comm = argument->handle;
    return weft_comm_get_errhandler(argument);
}

int weft_error_raise(const char *call, MPI_Comm comm, int code)
{
    struct record *record = own_record();
    struct weft_errhandler *errhandler = find_errhandler(record->context_id, &comm);
    /* An MPI_Finalize that fails leaves the program's handler in place, for its own error. */
    if (weft_phase() == WEFT_FINALIZED && weft_failure_cause())
        weft_comm_set_errhandler(weft_comm_self,
                                 &weft_predefined_errhandlers[WEFT_ERRORS_ARE_FATAL]);
    compose_message(record, call, code);
    record->context_id = WEFT_CONTEXT_SELF;
    record->cause[0] = '\0';

    weft_errhandler_invoke(errhandler, comm, code, record->message);
    weft_errhandler_release(errhandler);
    return code;
}

void weft_error_describe(int code, char text[MPI_MAX_ERROR_STRING])
{
    const struct record *record = own_record();
    if (code != MPI_SUCCESS && code == record->raised && weft_error_name(code))
        weft_text_copy(text, MPI_MAX_ERROR_STRING, record->message);
    else if (code == MPI_ERR_PROC_ABORTED && weft_failure_cause())
        snprintf(text, MPI_MAX_ERROR_STRING, "%s: %s", weft_error_name(code), weft_failure_cause());
    else
        weft_error_text(code, text);
}
