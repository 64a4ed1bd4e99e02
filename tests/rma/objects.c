/* ranks: 1 4 */
/* also with: WEFT_NODE_SIZE=2 */
/* Shared windows, what a window tells of itself, and the return of its memory. */
#include "window.h"

/* Rank i of a node has i ints, so the first has none. */
static void check_shared(const char *noncontiguous)
{
    MPI_Comm node;
    MPI_Info info;
    MPI_Win win;
    int own, members, unit, *base, *theirs, *expected = nullptr;
    MPI_Aint bytes;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &own);
    MPI_Comm_size(node, &members);
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", noncontiguous);
    MPI_Win_allocate_shared(own * (MPI_Aint)sizeof(int), sizeof(int), info, node, &base, &win);
    ramp(base, own, 100 * own);
    MPI_Win_fence(0, win);
    for (int other = 0; other < members; other++) {
        MPI_Win_shared_query(win, other, &bytes, &unit, &theirs);
        CHECK(bytes == other * (MPI_Aint)sizeof(int) && unit == sizeof(int) &&
              is_ramp(theirs, other, 100 * other));
        CHECK(other == 0 || noncontiguous[0] == 't' ? (uintptr_t)theirs % 4096 == 0
                                                    : theirs == expected);
        expected = theirs + other;
    }
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &theirs);
    CHECK(members == 1 ? bytes == 0 : bytes == sizeof(int) && *theirs == 100);
    int last = -1;
    MPI_Get(&last, own > 0, MPI_INT, own, own - 1, own > 0, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK(last == 101 * own - 1);
    MPI_Win_free(&win);
    if (members < size)
        EXPECT_ERROR(MPI_Win_allocate_shared(1, 1, info, WORLD, &base, &win), MPI_ERR_RMA_SHARED,
                     "one node");
    MPI_Info_free(&info);
    MPI_Comm_free(&node);
}

static MPI_Win handled, deleted;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI_Win_errhandler_function
static void handle(MPI_Win *win, int *code, ...)
{
    handled = *code == MPI_ERR_RMA_SYNC ? *win : MPI_WIN_NULL;
}

static int note_deletion(MPI_Win win, int, void *, void *)
{
    deleted = win;
    return MPI_SUCCESS;
}

static void *attribute(MPI_Win win, int keyval)
{
    void *value;
    int found;
    MPI_Win_get_attr(win, keyval, &value, &found);
    CHECK(found);
    return value;
}

static void check_properties(enum flavor flavor)
{
    static const int flavors[] = {MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_CREATE,
                                  MPI_WIN_FLAVOR_DYNAMIC};
    struct window window = window_create(flavor, 24);
    MPI_Win win = window.win;
    CHECK(attribute(win, MPI_WIN_BASE) == (flavor == DYNAMIC ? MPI_BOTTOM : window.base));
    CHECK(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE) == (flavor == DYNAMIC ? 0 : 24));
    CHECK(*(int *)attribute(win, MPI_WIN_DISP_UNIT) == 1);
    CHECK(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR) == flavors[flavor]);
    CHECK(*(int *)attribute(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED);

    char text[MPI_MAX_OBJECT_NAME];
    int keyval, length = sizeof text, found;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_set(info, "no_locks", "true");
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, "no_locks", &length, text, &found);
    CHECK(found && strcmp(text, "true") == 0);
    MPI_Info_free(&info);
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(win, text, &length);
    CHECK(length == 4 && strcmp(text, "halo") == 0);

    MPI_Errhandler handler;
    MPI_Win_get_errhandler(win, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(handle, &handler);
    EXPECT_ERROR(MPI_Comm_set_errhandler(WORLD, handler), MPI_ERR_ERRHANDLER, "another kind");
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    handled = deleted = MPI_WIN_NULL;
    CHECK(MPI_Win_complete(win) == MPI_ERR_RMA_SYNC && handled == win);

    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, note_deletion, &keyval, nullptr);
    MPI_Win_set_attr(win, keyval, &found);
    CHECK(attribute(win, keyval) == &found);
    MPI_Win_free_keyval(&keyval);
    window_destroy(&window);
    CHECK(deleted == win);
}

static int check_put_has_come(MPI_Win, int, void *value, void *)
{
    CHECK(rank > 0 || *(int *)value == size);
    return MPI_SUCCESS;
}

/* Such a callback may free the window's memory. */
static void check_deletion_comes_last(void)
{
    struct window window = window_create(CREATED, sizeof size);
    int keyval;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, check_put_has_come, &keyval, nullptr);
    MPI_Win_set_attr(window.win, keyval, window.base);
    MPI_Win_free_keyval(&keyval);
    if (rank == size - 1) {
        sleep_ms(50);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.win);
        MPI_Put(&size, 1, MPI_INT, 0, 0, 1, MPI_INT, window.win);
        MPI_Win_unlock(0, window.win);
    }
    window_destroy(&window);
}

/* A later window is zeroed, so the pages of the earlier one have gone back to the system. */
static void check_many_windows(void)
{
    for (int round = 0; round < sized(200, 5000); round++) {
        struct window window = window_create(round % FLAVORS, 1 << 16);
        CHECK(((int *)window.base)[rank] == 0);
        open_epoch(window.win, FENCE);
        MPI_Put(&size, 1, MPI_INT, next_rank(),
                window.starts[next_rank()] + next_rank() * (MPI_Aint)sizeof size, 1, MPI_INT,
                window.win);
        close_epoch(window.win, FENCE);
        CHECK(((int *)window.base)[rank] == size);
        window_destroy(&window);
    }
}

int main(void)
{
    start(ANY_SIZE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    check_shared("false");
    check_shared("true");
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++)
        check_properties(flavor);
    check_deletion_comes_last();
    check_many_windows();
    return finish();
}
