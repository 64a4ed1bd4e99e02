/* ranks: 2 */
/* Threads of both ranks, the target's own included, update one window with fetch-and-add,
 * compare-and-swap and a vector accumulate. No update is lost and no ticket is given twice. */
#include "check.h"
#include <stddef.h>

enum { THREADS = 3, ROUNDS = 300, TOTAL = 2 * THREADS * ROUNDS, WIDTH = 64 };
struct cells {
    int64_t ticket, swapped;
    double sums[WIDTH];
};
#define AT(field) 0, offsetof(struct cells, field)
static MPI_Win win;
static atomic_int drawn[TOTAL];

static void updater(int id)
{
    int64_t one = 1, ticket, guess = id, seen;
    double add[WIDTH];
    for (int i = 0; i < WIDTH; i++)
        add[i] = i + 1;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Accumulate(add, WIDTH, MPI_DOUBLE, AT(sums), WIDTH, MPI_DOUBLE, MPI_SUM, win);
        MPI_Fetch_and_op(&one, &ticket, MPI_INT64_T, AT(ticket), MPI_SUM, win);
        MPI_Win_flush(0, win);
        CHECK(ticket >= 0 && ticket < TOTAL);
        drawn[ticket]++;
        for (;; guess = seen) {
            int64_t wanted = guess + 1;
            MPI_Compare_and_swap(&wanted, &guess, &seen, MPI_INT64_T, AT(swapped), win);
            MPI_Win_flush(0, win);
            if (seen == guess)
                break;
        }
        guess++;
        sched_yield();
    }
}

static void hammer(struct cells *c)
{
    int count[TOTAL];
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    *c = (struct cells){};
    MPI_Win_unlock(rank, win);
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, win);
    run_threads(THREADS, updater);
    MPI_Win_unlock_all(win);
    for (int i = 0; i < TOTAL; i++)
        count[i] = atomic_exchange(&drawn[i], 0);
    MPI_Allreduce(MPI_IN_PLACE, count, TOTAL, MPI_INT, MPI_SUM, WORLD);
    for (int i = 0; i < TOTAL; i++)
        CHECK(count[i] == 1);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        CHECK(c->ticket == TOTAL && c->swapped == TOTAL);
        for (int i = 0; i < WIDTH; i++)
            CHECK(c->sums[i] == (i + 1.0) * TOTAL);
        MPI_Win_unlock(0, win);
    }
    MPI_Win_free(&win);
}

int main(void)
{
    struct cells *c;
    start(2);
    MPI_Win_allocate(sizeof *c, 1, MPI_INFO_NULL, WORLD, &c, &win);
    hammer(c);
    MPI_Alloc_mem(sizeof *c, MPI_INFO_NULL, &c);
    MPI_Win_create(c, sizeof *c, 1, MPI_INFO_NULL, WORLD, &win);
    hammer(c);
    MPI_Free_mem(c);
    return finish();
}
