/* A window of each flavour, and an epoch of each kind, behind one interface. */
#pragma once

#include "datatype/expect.h"

enum flavor { ALLOCATED, CREATED, DYNAMIC, FLAVORS };

enum { MOST_RANKS = 16 };

struct window {
    MPI_Win win;
    enum flavor flavor;
    void *base;                  /* zeroed */
    MPI_Aint starts[MOST_RANKS]; /* each rank's, as a displacement in bytes */
};

static inline struct window window_create(enum flavor flavor, size_t bytes)
{
    struct window window = {.flavor = flavor,
                            .base = flavor == ALLOCATED ? nullptr : calloc(bytes, 1)};
    MPI_Aint start = 0;
    if (flavor == ALLOCATED) {
        MPI_Win_allocate((MPI_Aint)bytes, 1, MPI_INFO_NULL, WORLD, &window.base, &window.win);
    } else if (flavor == CREATED) {
        MPI_Win_create(window.base, (MPI_Aint)bytes, 1, MPI_INFO_NULL, WORLD, &window.win);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window.win);
        MPI_Win_attach(window.win, window.base, (MPI_Aint)bytes);
        MPI_Get_address(window.base, &start);
    }
    MPI_Allgather(&start, 1, MPI_AINT, window.starts, 1, MPI_AINT, WORLD);
    return window;
}

static inline void window_destroy(struct window *window)
{
    CHECK(MPI_Win_free(&window->win) == MPI_SUCCESS && window->win == MPI_WIN_NULL);
    if (window->flavor != ALLOCATED)
        free(window->base);
}

static inline int next_rank(void)
{
    return (rank + 1) % size;
}

static inline int last_rank(void)
{
    return (rank + size - 1) % size;
}

enum synchronization { FENCE, POST_AND_START, LOCK, LOCK_ALL_AND_FLUSH, SYNCHRONIZATIONS };

static inline MPI_Group group_of(int member)
{
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    MPI_Group_free(&world);
    return group;
}

/* Orders each rank's own loads and stores with the passive epochs of the others. */
static inline void meet(MPI_Win win)
{
    MPI_Win_sync(win);
    MPI_Barrier(WORLD);
    MPI_Win_sync(win);
}

/* These two enclose each rank's accesses to the next. */
static inline void open_epoch(MPI_Win win, enum synchronization kind)
{
    if (kind == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    } else if (kind == POST_AND_START) {
        MPI_Group origins = group_of(last_rank()), targets = group_of(next_rank());
        MPI_Win_post(origins, 0, win);
        MPI_Win_start(targets, 0, win);
        MPI_Group_free(&origins);
        MPI_Group_free(&targets);
    } else {
        meet(win);
        if (kind == LOCK)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next_rank(), 0, win);
        else
            MPI_Win_lock_all(0, win);
    }
}

static inline void close_epoch(MPI_Win win, enum synchronization kind)
{
    if (kind == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    } else if (kind == POST_AND_START) {
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    } else if (kind == LOCK) {
        MPI_Win_unlock(next_rank(), win);
        meet(win);
    } else {
        MPI_Win_flush(next_rank(), win);
        meet(win);
        MPI_Win_unlock_all(win);
    }
}
