/* The protocol is in epoch.h, and that of the locks in locks.h. */
#include "rma/epoch.h"

#include "coll/coll.h"
#include "progress/failure.h"
#include "rma/command.h"
#include "transports/net/hold.h"
#include "util/fatal.h"
#include "util/futex.h"

enum { SYNCS_PER_POLL = 64 };

/* A try by message counts as this many, since it takes as long. */
enum { ROUNDS_OF_A_MESSAGE = 64 };

static void set_epoch(_Atomic(enum weft_epoch) *epoch, enum weft_epoch value)
{
    atomic_store_explicit(epoch, value, memory_order_relaxed);
}

static bool is_passive(const _Atomic(enum weft_epoch) *epoch)
{
    return weft_epoch_of(epoch) >= WEFT_LOCKED_SHARED;
}

static bool holds_any_lock(const struct weft_win *win)
{
    return is_passive(&win->epoch) ||
           atomic_load_explicit(&win->targets_locked, memory_order_relaxed) > 0;
}

static int check_no_access(const struct weft_win *win)
{
    if (holds_any_lock(win))
        return weft_error(MPI_ERR_RMA_SYNC, "this rank holds a lock of the window");
    if (win->accessed)
        return weft_error(MPI_ERR_RMA_SYNC, "an epoch from MPI_Win_start is open");
    return MPI_SUCCESS;
}

static int check_no_exposure(const struct weft_win *win)
{
    return win->exposed_to ? weft_error(MPI_ERR_RMA_SYNC, "an epoch from MPI_Win_post is open")
                           : MPI_SUCCESS;
}

int weft_epoch_check_idle(const struct weft_win *win)
{
    int code = check_no_access(win);
    return code ? code : check_no_exposure(win);
}

void weft_epoch_sync(struct weft_win *win)
{
    static thread_local unsigned syncs;
    weft_epoch_order_memory(win);
    if (weft_unlikely(++syncs % SYNCS_PER_POLL == 0))
        weft_engine_poll(nullptr);
}

/* ---- Active targets ---- */

int weft_epoch_fence(struct weft_win *win, int assertions)
{
    int code = weft_epoch_check_idle(win);
    if (code)
        return code;
    code = weft_origin_flush_all(win);
    weft_epoch_order_memory(win);
    int barrier_code = weft_coll_barrier(win->comm);
    weft_epoch_order_memory(win);
    set_epoch(&win->epoch, assertions & MPI_MODE_NOSUCCEED ? WEFT_NO_EPOCH : WEFT_FENCED);
    return barrier_code ? barrier_code : code;
}

/* The ranks of a group in the window, and an empty message to or from each. */
struct weft_partners {
    int count, finished;
    struct partner {
        int rank;
        struct weft_request *request; /* or null */
    } members[];
};

static int find_partners(struct weft_win *win, struct weft_group *group,
                         struct weft_partners **found)
{
    int outsider = weft_group_find_outsider(group, win->comm->group);
    if (outsider != MPI_UNDEFINED)
        return weft_error(MPI_ERR_GROUP, "rank %d of the group is not in the window's", outsider);
    struct weft_partners *partners = *found =
        weft_allocate_zeroed(1, sizeof *partners + group->size * sizeof(struct partner));
    partners->count = group->size;
    for (int index = 0; index < group->size; index++)
        partners->members[index].rank = weft_group_find(win->comm->group, group->processes[index]);
    return MPI_SUCCESS;
}

static void tell(struct weft_win *win, const struct weft_partners *partners, int tag)
{
    weft_epoch_order_memory(win);
    for (int index = 0; index < partners->count; index++) {
        struct weft_request *request = weft_send_start(win->comm->internal, &(struct weft_buffer){},
                                                       partners->members[index].rank, tag);
        if (request)
            weft_request_abandon(request);
    }
    weft_holds_release_own();
}

static void listen_to(struct weft_win *win, struct weft_partners *partners, int tag)
{
    for (int index = 0; index < partners->count; index++)
        partners->members[index].request = weft_receive_start(
            win->comm->internal, &(struct weft_buffer){}, partners->members[index].rank, tag);
}

/* Returns whether it has heard from all. */
static bool hear_from(struct weft_win *win, struct weft_partners *partners, bool waits)
{
    for (; partners->finished < partners->count; partners->finished++) {
        struct weft_request *request = partners->members[partners->finished].request;
        if (waits || weft_failure_is_declared())
            weft_request_wait(request);
        else if (!weft_request_done(request))
            weft_engine_poll(request);
        if (!weft_request_done(request))
            return false;
        weft_request_release(request);
    }
    weft_epoch_order_memory(win);
    return true;
}

int weft_epoch_post(struct weft_win *win, struct weft_group *group, int assertions)
{
    int code = check_no_exposure(win);
    if (code || (code = find_partners(win, group, &win->exposed_to)))
        return code;
    listen_to(win, win->exposed_to, WEFT_TAG_COMPLETED);
    if (assertions & MPI_MODE_NOCHECK)
        weft_epoch_order_memory(win);
    else
        tell(win, win->exposed_to, WEFT_TAG_POSTED);
    return MPI_SUCCESS;
}

static void set_epochs(struct weft_win *win, const struct weft_partners *partners,
                       enum weft_epoch epoch)
{
    for (int index = 0; index < partners->count; index++)
        set_epoch(&win->targets[partners->members[index].rank].epoch, epoch);
}

int weft_epoch_start(struct weft_win *win, struct weft_group *group, int assertions)
{
    int code = check_no_access(win);
    if (code || (code = find_partners(win, group, &win->accessed)))
        return code;
    if (!(assertions & MPI_MODE_NOCHECK)) {
        listen_to(win, win->accessed, WEFT_TAG_POSTED);
        hear_from(win, win->accessed, true);
    }
    set_epoch(&win->epoch, WEFT_NO_EPOCH);
    set_epochs(win, win->accessed, WEFT_STARTED);
    return weft_error_check_network(win->comm->id);
}

int weft_epoch_complete(struct weft_win *win)
{
    if (!win->accessed)
        return weft_error(MPI_ERR_RMA_SYNC, "no epoch from MPI_Win_start is open");
    int code = weft_origin_flush_all(win);
    tell(win, win->accessed, WEFT_TAG_COMPLETED);
    set_epochs(win, win->accessed, WEFT_NO_EPOCH);
    free(win->accessed);
    win->accessed = nullptr;
    return code;
}

int weft_epoch_end_exposure(struct weft_win *win, int *flag)
{
    if (!win->exposed_to)
        return weft_error(MPI_ERR_RMA_SYNC, "no epoch from MPI_Win_post is open");
    bool is_over = hear_from(win, win->exposed_to, !flag);
    if (flag)
        *flag = is_over;
    if (is_over) {
        free(win->exposed_to);
        win->exposed_to = nullptr;
    }
    return weft_error_check_network(win->comm->id);
}

/* ---- Passive targets ---- */

static int take_lock(struct weft_win *win, int rank, bool is_exclusive)
{
    struct weft_win_locks *locks = win->targets[rank].locks;
    int64_t began = 0;
    for (size_t round = 0;; round += locks ? 1 : ROUNDS_OF_A_MESSAGE) {
        bool insists = began && weft_nanoseconds() - began > WEFT_LOCK_PATIENCE;
        bool is_granted =
            locks && weft_locks_try(locks, (struct weft_lock_attempt){is_exclusive, insists,
                                                                      false}) == WEFT_LOCK_TAKEN;
        int code = locks ? MPI_SUCCESS
                         : weft_origin_try_lock(win, rank, is_exclusive, insists, &is_granted);
        if (code || is_granted || (code = weft_error_check_network(win->comm->id)))
            return code;
        began = began ? began : weft_nanoseconds();
        weft_engine_idle(nullptr, round);
    }
}

static int give_back_lock(struct weft_win *win, int rank, enum weft_epoch epoch)
{
    struct weft_win_locks *locks = win->targets[rank].locks;
    if (!locks)
        return epoch == WEFT_LOCKED_UNCHECKED
                   ? weft_origin_flush(win, rank, WEFT_AT_TARGET)
                   : weft_origin_unlock(win, rank, epoch == WEFT_LOCKED_EXCLUSIVE);
    if (epoch != WEFT_LOCKED_UNCHECKED &&
        weft_locks_give_back(locks, epoch == WEFT_LOCKED_EXCLUSIVE))
        return weft_origin_retry_locks(win, rank);
    return MPI_SUCCESS;
}

/* In the order of the ranks, so that it cannot deadlock with a program that keeps to that. */
static int lock_all(struct weft_win *win, enum weft_epoch epoch)
{
    int code = check_no_access(win);
    for (int rank = 0; !code && epoch != WEFT_LOCKED_UNCHECKED && rank < win->size; rank++)
        code = take_lock(win, rank, false);
    if (!code)
        set_epoch(&win->epoch, epoch);
    return code;
}

static int lock_one(struct weft_win *win, int rank, enum weft_epoch epoch)
{
    if (is_passive(&win->epoch) || is_passive(&win->targets[rank].epoch))
        return weft_error(MPI_ERR_RMA_SYNC, "this rank holds the lock of rank %d already", rank);
    if (win->accessed)
        return check_no_access(win);
    int code = epoch == WEFT_LOCKED_UNCHECKED
                   ? MPI_SUCCESS
                   : take_lock(win, rank, epoch == WEFT_LOCKED_EXCLUSIVE);
    if (code)
        return code;
    if (weft_epoch_of(&win->epoch))
        set_epoch(&win->epoch, WEFT_NO_EPOCH);
    set_epoch(&win->targets[rank].epoch, epoch);
    atomic_fetch_add_explicit(&win->targets_locked, 1, memory_order_relaxed);
    return MPI_SUCCESS;
}

int weft_epoch_lock(struct weft_win *win, int rank, bool is_exclusive, int assertions)
{
    enum weft_epoch epoch = assertions & MPI_MODE_NOCHECK ? WEFT_LOCKED_UNCHECKED
                            : is_exclusive                ? WEFT_LOCKED_EXCLUSIVE
                                                          : WEFT_LOCKED_SHARED;
    int code = rank == WEFT_ALL_TARGETS ? lock_all(win, epoch) : lock_one(win, rank, epoch);
    weft_epoch_order_memory(win);
    return code;
}

static int unlock_all(struct weft_win *win)
{
    enum weft_epoch epoch = weft_epoch_of(&win->epoch);
    if (!is_passive(&win->epoch))
        return weft_error(MPI_ERR_RMA_SYNC, "no epoch from MPI_Win_lock_all is open");
    int code = weft_origin_flush_all(win);
    for (int rank = 0; epoch != WEFT_LOCKED_UNCHECKED && rank < win->size; rank++) {
        int later_code = give_back_lock(win, rank, epoch);
        code = later_code ? later_code : code;
    }
    set_epoch(&win->epoch, WEFT_NO_EPOCH);
    return code;
}

static int unlock_one(struct weft_win *win, int rank)
{
    _Atomic(enum weft_epoch) *epoch = &win->targets[rank].epoch;
    enum weft_epoch held = weft_epoch_of(epoch);
    if (!is_passive(epoch))
        return weft_error(MPI_ERR_RMA_SYNC, "no epoch from MPI_Win_lock is open to rank %d", rank);
    set_epoch(epoch, WEFT_NO_EPOCH);
    atomic_fetch_sub_explicit(&win->targets_locked, 1, memory_order_relaxed);
    return give_back_lock(win, rank, held);
}

/* Its progress comes last, when others can have the lock. */
int weft_epoch_unlock(struct weft_win *win, int rank)
{
    weft_epoch_order_memory(win);
    int code = rank == WEFT_ALL_TARGETS ? unlock_all(win) : unlock_one(win, rank);
    weft_epoch_sync(win);
    return code;
}

int weft_epoch_flush(struct weft_win *win, int rank, enum weft_completion completion)
{
    bool is_all = rank == WEFT_ALL_TARGETS;
    if (weft_unlikely(!is_passive(&win->epoch)) &&
        !(is_all ? holds_any_lock(win) : is_passive(&win->targets[rank].epoch)))
        return is_all ? weft_error(MPI_ERR_RMA_SYNC, "this rank holds no lock of the window")
                      : weft_error(MPI_ERR_RMA_SYNC, "this rank does not hold the lock of rank %d",
                                   rank);
    weft_epoch_sync(win);
    if (is_all ? !win->origin : win->targets[rank].locks != nullptr)
        return MPI_SUCCESS;
    return weft_origin_flush(win, rank, completion);
}
