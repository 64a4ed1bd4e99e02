/* ranks: 1 4 */
/* also with: WEFT_NODE_SIZE=2 */
/* Threads of all ranks update the same items by every kind of call. As two nodes, an allocated
 * window is reached directly by some and by commands from the rest. */
#include "window.h"

#include <complex.h>
#include <stddef.h>

enum { THREADS = 3, LENGTH = 301 };

struct cells {
    int32_t counts[LENGTH]; /* singly, and all at once */
    int8_t small[3];
    char unaligned[sizeof(int64_t)];
    double complex wide;
    struct {
        double value;
        int index;
    } best[2];
    int64_t last[MOST_RANKS * THREADS][LENGTH];
};

static_assert(offsetof(struct cells, unaligned) % 2 == 1, "it takes the lock");

static struct window window;
static int rounds;

#define AT(field) 0, window.starts[0] + (MPI_Aint)offsetof(struct cells, field)

/* A long update and then a short one, with no flush between: the short one must come second. */
static void check_order(int id, int64_t round)
{
    int64_t values[LENGTH], newer = round + 1, seen;
    MPI_Aint own = id * (MPI_Aint)sizeof values;
    for (int i = 0; i < LENGTH; i++)
        values[i] = round;
    MPI_Accumulate(values, LENGTH, MPI_INT64_T, AT(last) + own, LENGTH, MPI_INT64_T, MPI_REPLACE,
                   window.win);
    MPI_Fetch_and_op(&newer, &seen, MPI_INT64_T, AT(last) + own, MPI_REPLACE, window.win);
    MPI_Win_flush_local(0, window.win);
    CHECK(seen == round);
}

static void update(int thread)
{
    int id = rank * THREADS + thread;
    int32_t ones[LENGTH], seen, earlier = -1;
    int64_t one = 1, unaligned;
    for (int i = 0; i < LENGTH; i++)
        ones[i] = 1;
    for (int round = 0; round < rounds; round++) {
        struct cells own = {.small = {1, 1, 1}, .wide = 1 + 2 * I, .best = {{id, id}, {-id, id}}};
        MPI_Accumulate(ones, LENGTH, MPI_INT32_T, AT(counts), LENGTH, MPI_INT32_T, MPI_SUM,
                       window.win);
        MPI_Fetch_and_op(ones, &seen, MPI_INT32_T, AT(counts[5]), MPI_SUM, window.win);
        MPI_Fetch_and_op(&one, &unaligned, MPI_INT64_T, AT(unaligned), MPI_SUM, window.win);
        MPI_Accumulate(own.small, 3, MPI_INT8_T, AT(small), 3, MPI_INT8_T, MPI_SUM, window.win);
        MPI_Accumulate(&own.wide, 1, MPI_C_DOUBLE_COMPLEX, AT(wide), 1, MPI_C_DOUBLE_COMPLEX,
                       MPI_SUM, window.win);
        MPI_Accumulate(own.best, 2, MPI_DOUBLE_INT, AT(best), 2, MPI_DOUBLE_INT, MPI_MAXLOC,
                       window.win);
        check_order(id, round);
        CHECK(seen > earlier && unaligned >= round);
        earlier = seen;
    }
}

static void check_totals(const struct cells *cells)
{
    int updates = size * THREADS * rounds;
    int64_t unaligned;
    memcpy(&unaligned, cells->unaligned, sizeof unaligned);
    for (int i = 0; i < LENGTH; i++)
        CHECK(cells->counts[i] == (i == 5 ? 2 : 1) * updates);
    CHECK(cells->small[0] == (int8_t)updates && cells->small[2] == (int8_t)updates);
    CHECK(unaligned == updates && cells->wide == updates + 2.0 * updates * I);
    CHECK(cells->best[0].index == size * THREADS - 1 && cells->best[1].index == 0);
}

int main(void)
{
    start(ANY_SIZE);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        rounds = sized(400, 10000);
        window = window_create(flavor, sizeof(struct cells));
        MPI_Win_lock_all(0, window.win);
        run_threads(THREADS, update);
        MPI_Win_unlock_all(window.win);
        meet(window.win);
        if (rank == 0)
            check_totals(window.base);
        window_destroy(&window);
    }
    return finish();
}
