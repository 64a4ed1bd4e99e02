/* ranks: 2 */
/* Beyond the standard (strong progress): lock, put, accumulate, fetch and unlock complete while
 * the target computes without calling MPI, on allocated, created and dynamic windows. */
#include "check.h"
#include "mode.h"

enum { N = 4096, BYTES = (N + 1) * sizeof(int) };

static void visit(const char *kind, MPI_Win win, int *base, MPI_Aint disp)
{
    int out[N], five = 5, old = -1;
    MPI_Aint counter = MPI_Aint_add(disp, N * sizeof(int));
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    ramp(base, N + 1, 0);
    MPI_Win_unlock(rank, win);
    MPI_Barrier(WORLD);
    if (rank == 1) {
        compute(1);
    } else {
        sleep_ms(100); /* the target has left the barrier by now */
        double took = -now();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        MPI_Put(ramp(out, N, 77), N, MPI_INT, 1, disp, N, MPI_INT, win);
        MPI_Accumulate(&five, 1, MPI_INT, 1, counter, 1, MPI_INT, MPI_SUM, win);
        MPI_Fetch_and_op(&five, &old, MPI_INT, 1, counter, MPI_SUM, win);
        MPI_Win_unlock(1, win);
        took += now();
        CHECK(old == N + 5);
        DEMAND(progress_is("manual") || took < 0.5, "%s window waited %.2f s for the target", kind,
               took);
    }
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    CHECK(rank == 0 || (is_ramp(base, N, 77) && base[N] == N + 10));
    MPI_Win_unlock(rank, win);
}

int main(void)
{
    MPI_Win win;
    MPI_Aint disp;
    int *base;
    start(2);

    MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, WORLD, &base, &win);
    visit("allocated", win, base, 0);
    MPI_Win_free(&win);

    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &base);
    MPI_Win_create(base, BYTES, 1, MPI_INFO_NULL, WORLD, &win);
    visit("created", win, base, 0);
    MPI_Win_free(&win);
    MPI_Free_mem(base);

    base = ints(N + 1);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, base, BYTES);
    MPI_Get_address(base, &disp);
    MPI_Bcast(&disp, 1, MPI_AINT, 1, WORLD);
    visit("dynamic", win, base, disp);
    MPI_Win_detach(win, base);
    MPI_Win_free(&win);
    free(base);
    return finish();
}
