/* ranks: 2 5 */
/* also with: WEFT_NODE_SIZE=2; WEFT_PROGRESS=manual */
/* Locks exclude, share, and starve nobody; and loops that only poll a window see it change. */
#include "window.h"

static struct window window;

static int get(int target, int index)
{
    int value;
    MPI_Get(&value, 1, MPI_INT, target, window.starts[target] + index * (MPI_Aint)sizeof value, 1,
            MPI_INT, window.win);
    MPI_Win_flush(target, window.win);
    return value;
}

static void put(int target, int index, int value)
{
    MPI_Put(&value, 1, MPI_INT, target, window.starts[target] + index * (MPI_Aint)sizeof value, 1,
            MPI_INT, window.win);
    MPI_Win_flush_local(target, window.win);
}

/* A thread for each of two targets. Readers never see the pair apart. */
static void count_up(int target)
{
    for (int round = 0; round < scaled(100); round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window.win);
        int count = get(target, 0) + 1;
        put(target, 0, count);
        sched_yield();
        put(target, 1, count);
        MPI_Win_unlock(target, window.win);
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window.win);
        CHECK(get(target, 0) >= count && get(target, 0) == get(target, 1));
        MPI_Win_unlock(target, window.win);
    }
}

/* The others keep a shared lock nearly all the time, until the last rank has written. */
static void check_writer_among_readers(void)
{
    meet(window.win);
    for (int seen = 0; !seen;) {
        bool writes = rank == size - 1;
        if (writes)
            sleep_ms(5);
        MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window.win);
        if (writes)
            put(0, 2, seen = 1);
        else if (!(seen = get(0, 2)))
            sleep_ms(1);
        MPI_Win_unlock(0, window.win);
    }
}

/* Rank 0 keeps its shared lock until rank 1 has had one too, while a writer waits. */
static void check_reader_passes_writer(void)
{
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.win);
    MPI_Barrier(WORLD);
    if (rank == 1)
        sleep_ms(20);
    if (rank == 1 || rank == 2) {
        MPI_Win_lock(rank == 1 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
        MPI_Win_unlock(0, window.win);
    }
    if (rank == 1)
        MPI_Send(nullptr, 0, MPI_INT, 0, 0, WORLD);
    if (rank == 0) {
        MPI_Recv(nullptr, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Win_unlock(0, window.win);
    }
}

/* A token goes round the ring, and each rank makes no call but on its own part. */
static void check_polling(bool by_request)
{
    meet(window.win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window.win);
    int token = 1, seen = rank == 0;
    MPI_Aint place = (3 - by_request) * (MPI_Aint)sizeof token;
    for (MPI_Request request; !seen; sched_yield()) {
        if (by_request) {
            MPI_Rget_accumulate(nullptr, 0, MPI_INT, &seen, 1, MPI_INT, rank,
                                window.starts[rank] + place, 1, MPI_INT, MPI_NO_OP, window.win,
                                &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        } else {
            MPI_Fetch_and_op(nullptr, &seen, MPI_INT, rank, window.starts[rank] + place, MPI_NO_OP,
                             window.win);
            MPI_Win_flush(rank, window.win);
        }
    }
    MPI_Accumulate(&token, 1, MPI_INT, next_rank(), window.starts[next_rank()] + place, 1, MPI_INT,
                   MPI_REPLACE, window.win);
    MPI_Win_unlock_all(window.win);
}

/* With the assertion, the program orders the post before the start. */
static void check_unchecked_epochs(void)
{
    MPI_Group world;
    MPI_Comm_group(WORLD, &world);
    MPI_Win_post(world, MPI_MODE_NOCHECK, window.win);
    int done;
    MPI_Win_test(window.win, &done);
    CHECK(!done);
    MPI_Barrier(WORLD);
    MPI_Win_start(world, MPI_MODE_NOCHECK, window.win);
    for (int target = 0; target < size; target++)
        MPI_Put(&rank, 1, MPI_INT, target,
                window.starts[target] + (4 + rank) * (MPI_Aint)sizeof rank, 1, MPI_INT, window.win);
    MPI_Win_complete(window.win);
    for (; !done; sched_yield())
        MPI_Win_test(window.win, &done);
    CHECK(is_ramp((int *)window.base + 4, size, 0));
    MPI_Group_free(&world);
}

int main(void)
{
    start(ANY_SIZE);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        window = window_create(flavor, (4 + MOST_RANKS) * sizeof(int));
        run_threads(2, count_up);
        meet(window.win);
        CHECK(rank > 1 || *(int *)window.base == size * scaled(100));
        check_writer_among_readers();
        MPI_Barrier(WORLD);
        check_reader_passes_writer();
        check_polling(false);
        check_polling(true);
        meet(window.win);
        check_unchecked_epochs();
        window_destroy(&window);
    }
    return finish();
}
