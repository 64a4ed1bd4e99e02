/* Windows. A target is reached directly if its memory is mapped here: this process always, and on
 * one node the others of an allocated window. Any other is sent commands (see command.h).
 *
 * Everything here is constant once the window is made, but for the epochs (see epoch.h). */
#pragma once

#include "core/comm.h"
#include "core/info.h"
#include "rma/locks.h"
#include "transports/shm/arena.h"

/* Why accesses are allowed, if they are. */
enum weft_epoch {
    WEFT_NO_EPOCH,
    WEFT_FENCED,
    WEFT_STARTED,
    WEFT_LOCKED_SHARED,
    WEFT_LOCKED_EXCLUSIVE,
    WEFT_LOCKED_UNCHECKED, /* with MPI_MODE_NOCHECK, so no lock was taken */
};

struct weft_win_target {
    struct weft_win_locks *locks; /* null unless it is reached directly */
    char *base;                   /* likewise */
    MPI_Aint bytes, unit;
    _Atomic(enum weft_epoch) epoch;
};

struct weft_win {
    enum weft_kind kind;
    int flavor;
    int rank, size;
    _Atomic(enum weft_epoch) epoch; /* of all targets */
    struct weft_win_target *targets;
    struct weft_origin *origin; /* these two are null if all targets are reached directly */
    struct weft_server *server;
    struct weft_regions *regions; /* of a dynamic window */
    struct weft_comm *comm; /* its own, which also holds its name, attributes and error handler */

    alignas(WEFT_CACHE_LINE) atomic_int targets_locked;
    struct weft_partners *accessed, *exposed_to; /* from MPI_Win_start, and from MPI_Win_post */

    bool is_closed;
    struct weft_info *hints;
    int unit_attribute;
    struct weft_segment segment; /* these three if it is allocated */
    void *mapping;
    bool owns_segment;
    struct weft_win_locks private_locks; /* if it is not */
};

static inline struct weft_win *weft_win_from_handle(MPI_Win handle)
{
    if (weft_unlikely(weft_handle_is_predefined(handle)))
        return nullptr;
    return weft_object_from_handle(handle, WEFT_KIND_WIN);
}

/* The communicator by which a window's errors find its handler. */
static inline MPI_Comm weft_win_comm_handle(MPI_Win handle)
{
    const struct weft_win *win = weft_win_from_handle(handle);
    return win ? (MPI_Comm)win->comm : MPI_COMM_NULL;
}

struct weft_win_memory {
    int flavor;
    void *base; /* of a created window */
    MPI_Aint bytes, unit;
};

/* Both are collective, and return an error code. `info` may be null. */
int weft_win_create(struct weft_comm *parent, struct weft_win_memory memory, struct weft_info *info,
                    struct weft_win **made);
int weft_win_close(struct weft_win *win);

/* Once it is closed, when no process uses its memory any more. */
void weft_win_free(struct weft_win *win);

/* Keeps those that the standard names. None but the layout of shared memory has any effect. */
void weft_win_set_hints(struct weft_win *win, struct weft_info *info);
