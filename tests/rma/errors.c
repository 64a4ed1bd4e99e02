/* ranks: 1 2 */
/* An access that is out of range or outside an epoch is refused, and writes nothing. */
#include "window.h"

enum { LENGTH = 20000, BYTES = LENGTH * sizeof(int) };

static int data[LENGTH + 1], result[LENGTH + 1];

/* Only its target knows what a dynamic window holds, so there the flush may be the one to tell. */
static bool is_out_of_range(MPI_Win win, int code)
{
    int later_code = MPI_Win_flush(next_rank(), win);
    return is_error(code ? code : later_code, MPI_ERR_RMA_RANGE, "are not all in") &&
           !(code && later_code);
}

static void check_ranges(const struct window *window)
{
    MPI_Win win = window->win;
    int peer = next_rank();
    MPI_Aint start = window->starts[peer], end = start + BYTES;
    MPI_Datatype spread, backwards;
    MPI_Type_vector(2, 1, LENGTH, MPI_INT, &spread);
    MPI_Type_create_resized(MPI_INT, 0, -(MPI_Aint)sizeof(int), &backwards);
    MPI_Type_commit(&spread);
    MPI_Type_commit(&backwards);
    ramp(data, LENGTH + 1, 1);

    open_epoch(win, LOCK);
    CHECK(is_out_of_range(win, MPI_Put(data, 1, MPI_INT, peer, end - 3, 1, MPI_INT, win)));
    CHECK(is_out_of_range(win, MPI_Put(data, 1, MPI_INT, peer, start - 1, 1, MPI_INT, win)));
    CHECK(is_out_of_range(win, MPI_Put(data, 1, MPI_INT, peer, INTPTR_MAX, 1, MPI_INT, win)));
    CHECK(is_out_of_range(
        win, MPI_Put(data, LENGTH + 1, MPI_INT, peer, start, LENGTH + 1, MPI_INT, win)));
    CHECK(is_out_of_range(win, MPI_Put(data, 2, MPI_INT, peer, start, 1, spread, win)));
    CHECK(is_out_of_range(win, MPI_Put(data, 2, MPI_INT, peer, start, 2, backwards, win)));
    CHECK(is_out_of_range(
        win, MPI_Get(result, LENGTH + 1, MPI_INT, peer, start, LENGTH + 1, MPI_INT, win)));
    CHECK(is_out_of_range(win, MPI_Accumulate(data, LENGTH, MPI_INT, peer, start + 4, LENGTH,
                                              MPI_INT, MPI_SUM, win)));
    CHECK(is_out_of_range(win, MPI_Fetch_and_op(data, result, MPI_INT, peer, end, MPI_SUM, win)));
    CHECK(is_out_of_range(win, MPI_Compare_and_swap(data, data, result, MPI_INT, peer, end, win)));
    MPI_Request request;
    int code = MPI_Rget(result, 1, MPI_INT, peer, end, 1, MPI_INT, win, &request);
    CHECK(is_out_of_range(win, code ? code : MPI_Wait(&request, MPI_STATUS_IGNORE)));
    CHECK(MPI_Put(data, 0, MPI_INT, peer, end + 100, 0, MPI_INT, win) == MPI_SUCCESS);
    CHECK(MPI_Put(data, 1, MPI_INT, MPI_PROC_NULL, end, 1, MPI_INT, win) == MPI_SUCCESS);
    CHECK(MPI_Put(data, 2, MPI_INT, peer, end - 4, 2, backwards, win) == MPI_SUCCESS);
    close_epoch(win, LOCK);

    for (int i = 0; i < LENGTH; i++)
        CHECK(result[i] == 0 && ((int *)window->base)[i] == (i < LENGTH - 2 ? 0 : LENGTH - i));
    MPI_Type_free(&spread);
    MPI_Type_free(&backwards);
}

static void check_epochs(MPI_Win win)
{
    int peer = next_rank(), flag;
    EXPECT_ERROR(MPI_Put(data, 1, MPI_INT, peer, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC, "no epoch");
    EXPECT_ERROR(MPI_Win_flush(peer, win), MPI_ERR_RMA_SYNC, "does not hold");
    EXPECT_ERROR(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC, "holds no lock");
    EXPECT_ERROR(MPI_Win_unlock(peer, win), MPI_ERR_RMA_SYNC, "MPI_Win_lock is");
    EXPECT_ERROR(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC, "MPI_Win_lock_all");
    EXPECT_ERROR(MPI_Win_complete(win), MPI_ERR_RMA_SYNC, "MPI_Win_start");
    EXPECT_ERROR(MPI_Win_test(win, &flag), MPI_ERR_RMA_SYNC, "MPI_Win_post");
    for (enum synchronization kind = 0; kind < SYNCHRONIZATIONS; kind++) {
        open_epoch(win, kind);
        if (kind != FENCE) {
            CHECK(is_error(MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win), MPI_ERR_RMA_SYNC, ""));
            CHECK(is_error(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC, ""));
            CHECK(is_error(MPI_Win_free(&win), MPI_ERR_RMA_SYNC, ""));
        }
        if (size > 1 && (kind == LOCK || kind == POST_AND_START))
            EXPECT_ERROR(MPI_Get(result, 1, MPI_INT, rank, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC,
                         "no epoch");
        close_epoch(win, kind);
        EXPECT_ERROR(MPI_Get(result, 1, MPI_INT, peer, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC,
                     "no epoch");
    }
}

static void check_arguments(const struct window *window)
{
    MPI_Win win = window->win;
    MPI_Aint start = window->starts[0];
    EXPECT_ERROR(MPI_Win_lock(0, 0, 0, win), MPI_ERR_LOCKTYPE, "lock_type 0");
    EXPECT_ERROR(MPI_Win_fence(MPI_MODE_NOCHECK, win), MPI_ERR_ASSERT, "0x400");
    open_epoch(win, FENCE);
    EXPECT_ERROR(MPI_Put(data, 1, MPI_INT, size, start, 1, MPI_INT, win), MPI_ERR_RANK,
                 "target_rank");
    EXPECT_ERROR(MPI_Put(nullptr, 1, MPI_INT, 0, start, 1, MPI_INT, win), MPI_ERR_BUFFER,
                 "origin_addr");
    EXPECT_ERROR(MPI_Put(data, 2, MPI_INT, 0, start, 1, MPI_INT, win), MPI_ERR_TRUNCATE,
                 "the target holds 4");
    EXPECT_ERROR(MPI_Get(data, 1, MPI_INT, 0, start, 2, MPI_INT, win), MPI_ERR_TRUNCATE,
                 "the origin holds 4");
    EXPECT_ERROR(MPI_Accumulate(data, 1, MPI_INT, 0, start, 1, MPI_FLOAT, MPI_SUM, win),
                 MPI_ERR_TYPE, "same predefined");
    EXPECT_ERROR(MPI_Accumulate(data, 1, MPI_INT, 0, start, 1, MPI_INT, MPI_NO_OP, win), MPI_ERR_OP,
                 "that fetch");
    EXPECT_ERROR(MPI_Fetch_and_op(data, result, MPI_FLOAT, 0, start, MPI_BAND, win), MPI_ERR_OP,
                 "MPI_FLOAT");
    EXPECT_ERROR(MPI_Compare_and_swap(data, data, result, MPI_FLOAT, 0, start, win), MPI_ERR_TYPE,
                 "integer");
    close_epoch(win, FENCE);
    if (window->flavor != DYNAMIC) {
        EXPECT_ERROR(MPI_Win_attach(win, data, 4), MPI_ERR_RMA_FLAVOR, "not dynamic");
        return;
    }
    EXPECT_ERROR(MPI_Win_attach(win, (char *)window->base + BYTES - 1, 1), MPI_ERR_RMA_ATTACH,
                 "overlap");
    EXPECT_ERROR(MPI_Win_detach(win, data), MPI_ERR_RMA_ATTACH, "no region");
}

/* An access may cover regions that adjoin, and skip a gap between others. */
static void check_regions(void)
{
    static int memory[4];
    MPI_Win win;
    MPI_Aint own, start;
    MPI_Datatype skipping;
    MPI_Type_indexed(2, (int[]){2, 1}, (int[]){0, 3}, MPI_INT, &skipping);
    MPI_Type_commit(&skipping);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = 0; i < 4; i++)
        CHECK(MPI_Win_attach(win, &memory[i], sizeof(int)) == MPI_SUCCESS);
    CHECK(MPI_Win_attach(win, (char *)memory + 1, 0) == MPI_SUCCESS);
    CHECK(MPI_Win_detach(win, &memory[2]) == MPI_SUCCESS);
    MPI_Get_address(memory, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, last_rank(), 0, &start, 1, MPI_AINT, next_rank(), 0, WORLD,
                 MPI_STATUS_IGNORE);
    open_epoch(win, LOCK);
    CHECK(MPI_Put(data, 3, MPI_INT, next_rank(), start, 1, skipping, win) == MPI_SUCCESS);
    CHECK(is_out_of_range(win, MPI_Put(data + 9, 3, MPI_INT, next_rank(), start, 3, MPI_INT, win)));
    close_epoch(win, LOCK);
    CHECK(memory[0] == 1 && memory[1] == 2 && memory[2] == 0 && memory[3] == 3);
    MPI_Win_free(&win);
    MPI_Type_free(&skipping);
}

static void check_making(void)
{
    MPI_Win win;
    void *base;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    EXPECT_ERROR(MPI_Win_create(data, -1, 1, MPI_INFO_NULL, WORLD, &win), MPI_ERR_SIZE, "size -1");
    EXPECT_ERROR(MPI_Win_create(data, 4, 0, MPI_INFO_NULL, WORLD, &win), MPI_ERR_DISP,
                 "disp_unit 0");
    EXPECT_ERROR(MPI_Win_allocate(rank == 0 ? INTPTR_MAX : 8, 1, MPI_INFO_NULL, WORLD, &base, &win),
                 MPI_ERR_NO_MEM, "rank 0 has no room");
    EXPECT_ERROR(MPI_Win_fence(0, MPI_WIN_NULL), MPI_ERR_WIN, "MPI_WIN_NULL");
}

int main(void)
{
    start(ANY_SIZE);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        struct window window = window_create(flavor, BYTES);
        MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
        check_epochs(window.win);
        check_ranges(&window);
        check_arguments(&window);
        window_destroy(&window);
    }
    check_regions();
    check_making();
    return finish();
}
