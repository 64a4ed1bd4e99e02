/* Synchronisation of windows. */
#include "rma/epoch.h"

#include "api/api.h"

static int check_assertions(int assertions, int allowed)
{
    if (assertions & ~allowed)
        return weft_error(MPI_ERR_ASSERT, "assert has bits that mean nothing here: %#x",
                          (unsigned)(assertions & ~allowed));
    return MPI_SUCCESS;
}

int weft_api_win_fence(int assert, struct weft_win *win)
{
    int code = check_assertions(assert, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE |
                                            MPI_MODE_NOSUCCEED);
    return code ? code : weft_epoch_fence(win, assert);
}

int weft_api_win_post(struct weft_group *group, int assert, struct weft_win *win)
{
    int code = check_assertions(assert, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT);
    return code ? code : weft_epoch_post(win, group, assert);
}

int weft_api_win_start(struct weft_group *group, int assert, struct weft_win *win)
{
    int code = check_assertions(assert, MPI_MODE_NOCHECK);
    return code ? code : weft_epoch_start(win, group, assert);
}

int weft_api_win_complete(struct weft_win *win)
{
    return weft_epoch_complete(win);
}

int weft_api_win_wait(struct weft_win *win)
{
    return weft_epoch_end_exposure(win, nullptr);
}

int weft_api_win_test(struct weft_win *win, int *flag)
{
    return weft_epoch_end_exposure(win, flag);
}

int weft_api_win_lock(int lock_type, int rank, int assert, struct weft_win *win)
{
    if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
        return weft_error(MPI_ERR_LOCKTYPE, "lock_type %d is not an MPI_LOCK_", lock_type);
    int code = check_assertions(assert, MPI_MODE_NOCHECK);
    if (code || rank == MPI_PROC_NULL)
        return code;
    return weft_epoch_lock(win, rank, lock_type == MPI_LOCK_EXCLUSIVE, assert);
}

int weft_api_win_lock_all(int assert, struct weft_win *win)
{
    return weft_api_win_lock(MPI_LOCK_SHARED, WEFT_ALL_TARGETS, assert, win);
}

int weft_api_win_unlock(int rank, struct weft_win *win)
{
    return rank == MPI_PROC_NULL ? MPI_SUCCESS : weft_epoch_unlock(win, rank);
}

int weft_api_win_unlock_all(struct weft_win *win)
{
    return weft_epoch_unlock(win, WEFT_ALL_TARGETS);
}

int weft_api_win_flush(int rank, struct weft_win *win)
{
    return rank == MPI_PROC_NULL ? MPI_SUCCESS : weft_epoch_flush(win, rank, WEFT_AT_TARGET);
}

int weft_api_win_flush_all(struct weft_win *win)
{
    return weft_epoch_flush(win, WEFT_ALL_TARGETS, WEFT_AT_TARGET);
}

int weft_api_win_flush_local(int rank, struct weft_win *win)
{
    return rank == MPI_PROC_NULL ? MPI_SUCCESS : weft_epoch_flush(win, rank, WEFT_AT_ORIGIN);
}

int weft_api_win_flush_local_all(struct weft_win *win)
{
    return weft_epoch_flush(win, WEFT_ALL_TARGETS, WEFT_AT_ORIGIN);
}

int weft_api_win_sync(struct weft_win *win)
{
    weft_epoch_sync(win);
    return MPI_SUCCESS;
}
