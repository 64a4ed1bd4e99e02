/* ranks: 2 */
/* Beyond the standard, which promises no number: 100,000 regions are attached
 * to one dynamic window. Puts reach the right region, also after half have been replaced. */
#include "check.h"

enum { MOST_REGIONS = 100000, USED = 8, SPACING = 32 };
static int regions;
static MPI_Win win;
static MPI_Aint mine[MOST_REGIONS], theirs[MOST_REGIONS];
static int *region[MOST_REGIONS], data[MOST_REGIONS + USED];

static void attach(int i, int *base)
{
    CHECK(MPI_Win_attach(win, base, USED * sizeof *base) == MPI_SUCCESS);
    region[i] = base;
    MPI_Get_address(base, &mine[i]);
}

static void put_everywhere(int first)
{
    int peer = 1 - rank;
    MPI_Sendrecv(mine, regions, MPI_AINT, peer, 0, theirs, regions, MPI_AINT, peer, 0, WORLD,
                 MPI_STATUS_IGNORE);
    ramp(data, regions + USED, first + peer);
    CHECK(MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win) == MPI_SUCCESS);
    for (int i = 0; i < regions; i++)
        CHECK(MPI_Put(data + i, USED, MPI_INT, peer, theirs[i], USED, MPI_INT, win) == MPI_SUCCESS);
    CHECK(MPI_Win_unlock(peer, win) == MPI_SUCCESS);
    MPI_Barrier(WORLD);
    CHECK(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win) == MPI_SUCCESS);
    for (int i = 0; i < regions; i++)
        CHECK(is_ramp(region[i], USED, first + rank + i) && region[i][USED] == 0);
    CHECK(MPI_Win_unlock(rank, win) == MPI_SUCCESS);
}

int main(void)
{
    start(2);
    regions = native ? MOST_REGIONS : scaled(MOST_REGIONS / 10);
    int *arena = ints((size_t)regions * SPACING);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = 0; i < regions; i++)
        attach(i, arena + (size_t)i * 7919 % regions * SPACING);
    put_everywhere(1);
    for (int i = 0; i < regions; i += 2) {
        CHECK(MPI_Win_detach(win, region[i]) == MPI_SUCCESS);
        attach(i, region[i] + SPACING / 2);
    }
    put_everywhere(100000);
    for (int i = 0; i < regions; i++)
        CHECK(MPI_Win_detach(win, region[i]) == MPI_SUCCESS);
    CHECK(MPI_Win_free(&win) == MPI_SUCCESS);
    free(arena);
    return finish();
}
