/* ranks: 1 2 3 */
/* also with: WEFT_SPREAD=always */
/* Threads make, use and free communicators at once, in every way. MPI_Comm_create_group even lets
 * them share the parent. */
#include "members.h"

enum { THREADS = 8 };

static MPI_Comm parents[THREADS];
static int keyval;
static atomic_int copies, deletions;

static int count_copy(MPI_Comm, int, void *, void *value, void *copy, int *keep)
{
    *(void **)copy = value;
    *keep = true;
    copies++;
    return MPI_SUCCESS;
}

static int count_deletion(MPI_Comm, int, void *, void *)
{
    deletions++;
    return MPI_SUCCESS;
}

static int rounds(void)
{
    return full && native ? 1000 : 40;
}

/* Two threads that had been given one context would get each other's numbers. */
static void check_private(MPI_Comm comm, int id)
{
    int members, sum;
    MPI_Comm_size(comm, &members);
    MPI_Allreduce(&id, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK(sum == id * members);
}

static void churn(int id)
{
    MPI_Group reversed = group_of_progression(size - 1, -1);
    for (int round = 0; round < rounds(); round++) {
        MPI_Comm copy, half, created, grouped;
        MPI_Comm_dup(parents[id], &copy);
        MPI_Comm_split(copy, rank % 2, 0, &half);
        MPI_Comm_create(copy, reversed, &created);
        MPI_Comm_create_group(WORLD, reversed, id, &grouped);
        check_private(half, id);
        check_private(grouped, id);

        void *value;
        int found;
        MPI_Comm_get_attr(copy, keyval, (void *)&value, &found);
        CHECK(found && value == &parents[id]);
        check_progression(copy, 0, 1);
        check_progression(half, rank % 2, 2);
        check_progression(created, size - 1, -1);
        check_progression(grouped, size - 1, -1);
    }
    MPI_Group_free(&reversed);
    MPI_Comm_free(&parents[id]);
}

int main(void)
{
    start(ANY_SIZE);
    MPI_Comm_create_keyval(count_copy, count_deletion, &keyval, nullptr);
    for (int id = 0; id < THREADS; id++) {
        MPI_Comm_dup(WORLD, &parents[id]);
        MPI_Comm_set_attr(parents[id], keyval, (void *)&parents[id]);
    }
    run_threads(THREADS, churn);
    CHECK(copies == THREADS * rounds() && deletions == copies + THREADS);
    MPI_Comm_free_keyval(&keyval);
    return finish();
}
