/* ranks: 3 */
/* Runs of small accesses, which travel together: every size, more than fit, and mixed with others.
 */
#include "window.h"

enum { LARGEST = 300, ACCESSES = 700, SPACING = 304, BYTES = ACCESSES * SPACING, TAG = 1 };

static struct window window;

#define AT(offset) next_rank(), window.starts[next_rank()] + (MPI_Aint)(offset)

static char byte_of(int origin, int index, int place)
{
    return (char)(origin * 31 + index * 7 + place + 1);
}

static void check_slots(const char *slots, int origin, int largest)
{
    for (int index = 0; index < ACCESSES; index++)
        for (int place = 0; place < SPACING; place++)
            CHECK(slots[index * SPACING + place] ==
                  (place <= index % largest ? byte_of(origin, index, place) : 0));
}

static void check_puts_and_gets(enum synchronization kind, int largest)
{
    char *out = calloc(BYTES, 1), *in = calloc(BYTES, 1);
    memset(window.base, 0, BYTES);
    open_epoch(window.win, kind);
    for (int index = 0; index < ACCESSES; index++) {
        int bytes = index % largest + 1, offset = index * SPACING;
        for (int place = 0; place < bytes; place++)
            out[offset + place] = byte_of(rank, index, place);
        MPI_Put(out + offset, bytes, MPI_BYTE, AT(offset), bytes, MPI_BYTE, window.win);
    }
    close_epoch(window.win, kind);
    check_slots(window.base, last_rank(), largest);

    open_epoch(window.win, kind);
    for (int index = 0; index < ACCESSES; index++) {
        int bytes = index % largest + 1, offset = index * SPACING;
        MPI_Get(in + offset, bytes, MPI_BYTE, AT(offset), bytes, MPI_BYTE, window.win);
    }
    close_epoch(window.win, kind);
    check_slots(in, rank, largest);
    free(out);
    free(in);
}

/* Each call finds what the one before it left, whichever way each of them travels. */
static void check_order(enum synchronization kind)
{
    enum { LONG_COUNT = 100, KINDS = 7 };
    static int64_t values[ACCESSES + 1][LONG_COUNT], seen[ACCESSES + 1];
    memset(window.base, 0, BYTES);
    open_epoch(window.win, kind);
    for (int index = 1; index <= ACCESSES; index++) {
        values[index][0] = index;
        seen[index] = index - 1;
        int count = index % (KINDS * KINDS) == 0 ? LONG_COUNT : 1;
        if (index % KINDS == 0) {
            MPI_Accumulate(values[index], count, MPI_INT64_T, AT(0), count, MPI_INT64_T,
                           MPI_REPLACE, window.win);
            continue;
        }
        seen[index] = -1;
        if (index % 2)
            MPI_Fetch_and_op(values[index], &seen[index], MPI_INT64_T, AT(0), MPI_REPLACE,
                             window.win);
        else
            MPI_Compare_and_swap(values[index], values[index - 1], &seen[index], MPI_INT64_T, AT(0),
                                 window.win);
    }
    close_epoch(window.win, kind);
    for (int index = 1; index <= ACCESSES; index++)
        CHECK(seen[index] == index - 1);
    CHECK(*(int64_t *)window.base == ACCESSES);
}

/* The origin waits for the target, which waits for the last of its updates. */
static void check_arrival_without_flush(void)
{
    enum { UPDATES = 5 };
    int64_t one = 1, seen = 0;
    MPI_Request answer;
    memset(window.base, 0, BYTES);
    open_epoch(window.win, LOCK_ALL_AND_FLUSH);
    MPI_Irecv(nullptr, 0, MPI_BYTE, next_rank(), TAG, WORLD, &answer);
    for (int index = 0; index < UPDATES; index++)
        MPI_Accumulate(&one, 1, MPI_INT64_T, AT(0), 1, MPI_INT64_T, MPI_SUM, window.win);
    while (seen < UPDATES) {
        MPI_Fetch_and_op(nullptr, &seen, MPI_INT64_T, rank, window.starts[rank], MPI_NO_OP,
                         window.win);
        MPI_Win_flush(rank, window.win);
    }
    MPI_Send(nullptr, 0, MPI_BYTE, last_rank(), TAG, WORLD);
    MPI_Wait(&answer, MPI_STATUS_IGNORE);
    close_epoch(window.win, LOCK_ALL_AND_FLUSH);
    CHECK(seen == UPDATES);
}

int main(void)
{
    start(ANY_SIZE);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        window = window_create(flavor, BYTES);
        for (enum synchronization kind = 0; kind < SYNCHRONIZATIONS; kind++) {
            check_puts_and_gets(kind, kind % 2 ? LARGEST : 9);
            check_order(kind);
        }
        check_arrival_without_flush();
        window_destroy(&window);
    }
    return finish();
}
