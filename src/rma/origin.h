/* The origin's side of command.h. Any thread may call these. Each returns an error code, which may
 * be that of an earlier access to the target. */
#pragma once

#include "rma/rma.h"
#include "rma/window.h"

struct weft_origin *weft_origin_create(struct weft_win *win);

/* After a flush of all targets. */
void weft_origin_destroy(struct weft_origin *origin);

/* As weft_win_access(). It waits only if very many accesses are under way. */
int weft_origin_send(struct weft_win *win, int rank, const struct weft_rma *access,
                     struct weft_request **signal);

enum { WEFT_ALL_TARGETS = -1 };

enum weft_completion { WEFT_AT_ORIGIN, WEFT_AT_TARGET };

/* Waits for the accesses that were started before it. */
int weft_origin_flush(struct weft_win *win, int rank, enum weft_completion completion);

static inline int weft_origin_flush_all(struct weft_win *win)
{
    return win->origin ? weft_origin_flush(win, WEFT_ALL_TARGETS, WEFT_AT_TARGET) : MPI_SUCCESS;
}

/* As in locks.h. The first waits while the lock is held, and the second is also a flush. */
int weft_origin_try_lock(struct weft_win *win, int rank, bool is_exclusive, bool insists,
                         bool *is_granted);
int weft_origin_unlock(struct weft_win *win, int rank, bool is_exclusive);
int weft_origin_retry_locks(struct weft_win *win, int rank);
