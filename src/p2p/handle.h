/* What an MPI_Request is.
 *
 * The handle of an ordinary send or receive is "plain": the address of the engine's request. Every
 * other handle is the address, plus one, of an operation with a table of functions. The operations
 * that are over as soon as they start are shared constants, and so cost no allocation.
 *
 * One thread at a time uses a request, so nothing here is locked or counted. */
#pragma once

#include "core/error.h"
#include "core/object.h"
#include "p2p/status.h"
#include "progress/engine.h"
#include "util/compiler.h"

#include <mpi.h>

/* The first member of an object of its kind. */
struct weft_operation {
    const struct weft_operation_kind *kind;
    bool inactive; /* persistent, and not started */
};

/* Those that return an int return an error code. Only `free` and `start` see an inactive one. */
struct weft_operation_kind {
    /* Whether it is complete. If not, it may name an engine request that must complete first and
     * that no other thread waits for; if it names none, a waiter polls. */
    bool (*test)(struct weft_operation *operation, struct weft_request **awaited);

    /* Describes a complete operation, any number of times. Null: there is nothing to tell. */
    int (*report)(struct weft_operation *operation, MPI_Status *status);

    /* Null: it cannot be cancelled, and runs its course. */
    int (*cancel)(struct weft_operation *operation);

    /* The program gives it up. If it is incomplete, it still runs its course. */
    int (*free)(struct weft_operation *operation);

    /* Only a persistent kind has these. `stop` follows each completion, in place of `free`. */
    int (*start)(struct weft_operation *operation);
    void (*stop)(struct weft_operation *operation);

    /* The program may not give it up while it is active. */
    bool must_complete;
};

enum { WEFT_HANDLE_OPERATION = 1 };

static inline MPI_Request weft_operation_handle(const struct weft_operation *operation)
{
    return (MPI_Request)((char *)operation + WEFT_HANDLE_OPERATION);
}

/* Null if the handle is plain or null. */
static inline struct weft_operation *weft_handle_operation(MPI_Request handle)
{
    if (!((uintptr_t)handle & WEFT_HANDLE_OPERATION))
        return nullptr;
    return (struct weft_operation *)((char *)handle - WEFT_HANDLE_OPERATION);
}

static inline bool weft_handle_is_plain(MPI_Request handle)
{
    return (uintptr_t)handle % WEFT_CACHE_LINE == 0 && !weft_handle_is_predefined(handle);
}

extern const struct weft_operation weft_finished_send, weft_finished_null_receive;

#define WEFT_FINISHED_SEND weft_operation_handle(&weft_finished_send)
#define WEFT_FINISHED_NULL_RECEIVE weft_operation_handle(&weft_finished_null_receive)

/* Refuses what can be neither a request nor MPI_REQUEST_NULL. All below take checked handles. */
static inline int weft_handle_check(MPI_Request handle)
{
    if (handle == MPI_REQUEST_NULL || weft_handle_is_plain(handle))
        return MPI_SUCCESS;
    if ((uintptr_t)handle % alignof(struct weft_operation) == WEFT_HANDLE_OPERATION &&
        !weft_handle_is_predefined(handle))
        return MPI_SUCCESS;
    return weft_error(MPI_ERR_REQUEST, "%#lx is not a request", (unsigned long)handle);
}

static inline bool weft_handle_is_active(MPI_Request handle)
{
    const struct weft_operation *operation = weft_handle_operation(handle);
    return operation ? !operation->inactive : handle != MPI_REQUEST_NULL;
}

/* ---- Plain requests, inline for the calls whose speed matters most ---- */

WEFT_COLD int weft_plain_fault(const struct weft_request *request);

WEFT_INLINE int weft_plain_report(const struct weft_request *request, MPI_Status *status)
{
    weft_status_fill(status, &request->outcome);
    return weft_unlikely(request->outcome.fault) ? weft_plain_fault(request) : MPI_SUCCESS;
}

/* Waits, reports and releases. */
WEFT_INLINE int weft_plain_finish(struct weft_request *request, MPI_Status *status)
{
    if (weft_unlikely(!weft_request_done(request)))
        weft_request_wait(request);
    int code = weft_plain_report(request, status);
    weft_request_release(request);
    return code;
}

/* ---- Active requests of any kind ---- */

/* As the `test` of a kind; `*awaited` is null if an incomplete request names none. */
static inline bool weft_handle_test(MPI_Request handle, struct weft_request **awaited)
{
    struct weft_operation *operation = weft_handle_operation(handle);
    if (operation) {
        *awaited = nullptr;
        return operation->kind->test(operation, awaited);
    }
    *awaited = (struct weft_request *)handle;
    return weft_request_done(*awaited);
}

/* Once the network has failed: completes what that dooms, and returns whether the request is over.
 */
WEFT_COLD bool weft_handle_give_up(MPI_Request handle);

/* Waits until one of the active requests is complete, and returns its index. There must be one. */
int weft_handle_wait_any(int count, const MPI_Request handles[]);

int weft_handle_cancel(MPI_Request handle);

/* ---- Any request, or MPI_REQUEST_NULL ---- */

/* Of a request that is complete or not active, which stays as it is. */
int weft_handle_report(MPI_Request handle, MPI_Status *status);

int weft_handle_free(MPI_Request handle);

int weft_handle_finish_other(MPI_Request *handle, MPI_Status *status);

/* MPI_Wait. It checks the handle itself. */
WEFT_INLINE int weft_handle_finish(MPI_Request *handle, MPI_Status *status)
{
    MPI_Request value = *handle;
    if (value == WEFT_FINISHED_SEND) {
        *handle = MPI_REQUEST_NULL;
        weft_status_fill_blank(status, MPI_ANY_SOURCE);
        return MPI_SUCCESS;
    }
    if (weft_unlikely(!weft_handle_is_plain(value)))
        return weft_handle_finish_other(handle, status);
    int code = weft_plain_finish((struct weft_request *)value, status);
    *handle = MPI_REQUEST_NULL;
    return code;
}
