/* Synchronisation of windows. Each of these returns an error code.
 *
 * The epochs are atomic since threads may open and close them for different targets at once, but
 * relaxed: the program itself orders an access after the call that allows it. */
#pragma once

#include "core/error.h"
#include "launch/peer_order.h"
#include "rma/origin.h"

WEFT_INLINE enum weft_epoch weft_epoch_of(const _Atomic(enum weft_epoch) *epoch)
{
    return atomic_load_explicit(epoch, memory_order_relaxed);
}

WEFT_INLINE bool weft_epoch_allows(const struct weft_win *win, const struct weft_win_target *target)
{
    return weft_epoch_of(&win->epoch) || weft_epoch_of(&target->epoch);
}

/* ---- Active targets. `assertions` are MPI_MODE_ bits. ---- */

int weft_epoch_fence(struct weft_win *win, int assertions);

int weft_epoch_post(struct weft_win *win, struct weft_group *group, int assertions);
int weft_epoch_start(struct weft_win *win, struct weft_group *group, int assertions);
int weft_epoch_complete(struct weft_win *win);

/* Waits if `flag` is null. */
int weft_epoch_end_exposure(struct weft_win *win, int *flag);

/* ---- Passive targets. `rank` may be WEFT_ALL_TARGETS. ---- */

int weft_epoch_lock(struct weft_win *win, int rank, bool is_exclusive, int assertions);
int weft_epoch_unlock(struct weft_win *win, int rank);
int weft_epoch_flush(struct weft_win *win, int rank, enum weft_completion completion);

/* Refuses a window that has an epoch open, other than a fence's. */
int weft_epoch_check_idle(const struct weft_win *win);

/* Orders this thread's loads and stores with those of every other path to the window. */
WEFT_INLINE void weft_epoch_order_memory(struct weft_win *win)
{
#ifdef WEFT_TSAN
    weft_tsan_release_to_peers(win);
    weft_tsan_acquire_from_peers(win);
    ck_pr_fence_memory();
#else
    (void)win;
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

/* The same, and some progress: a program may well loop on calls that need no other process. */
void weft_epoch_sync(struct weft_win *win);
