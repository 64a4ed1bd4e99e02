/* ranks: 1 */
/* A generalized request completed by another thread wakes MPI_Wait, MPI_Waitall and MPI_Waitany,
 * however the two are timed and with no traffic to help. The waiting call queries it and frees
 * it, exactly once, before it returns. */
#include "check.h"

enum { ROUNDS = 3000 };
static MPI_Request shared;
static atomic_int started, completed, freed;

static int query(void *state, MPI_Status *st)
{
    st->MPI_SOURCE = 0;
    st->MPI_TAG = *(int *)state;
    MPI_Status_set_cancelled(st, 0);
    return MPI_Status_set_elements(st, MPI_INT, 3);
}
static int release(void *)
{
    freed++;
    return MPI_SUCCESS;
}
static int cancel(void *, int)
{
    return MPI_SUCCESS;
}

static void completer(void)
{
    for (int n = 1; n <= ROUNDS; n++) {
        while (started < n)
            sched_yield();
        if (n % 100 == 0)
            sleep_ms(full ? 20 : 5); /* long enough for the waiter to go to sleep */
        else
            compute(n % 7 * 1e-5 + n % 10 * 1e-7);
        completed = n;
        MPI_Grequest_complete(shared);
    }
}

static void waiter(void)
{
    MPI_Request req[2];
    MPI_Status st;
    int unused, which;
    MPI_Irecv(&unused, 1, MPI_INT, 0, 0, WORLD, &req[0]); /* never matched */
    for (int n = 1; n <= ROUNDS; n++) {
        MPI_Grequest_start(query, release, cancel, &n, &req[1]);
        shared = req[1];
        started = n;
        if (n % 3 == 0)
            MPI_Wait(&req[1], &st);
        else if (n % 3 == 1)
            MPI_Waitall(1, &req[1], &st);
        else
            MPI_Waitany(2, req, &which, &st);
        CHECK(n % 3 < 2 || which == 1);
        CHECK(completed == n && req[1] == MPI_REQUEST_NULL);
        CHECK(freed == n);
        CHECK(st.MPI_TAG == n && int_count(&st) == 3);
    }
    MPI_Cancel(&req[0]);
    MPI_Wait(&req[0], MPI_STATUS_IGNORE);
}

static void role(int id)
{
    id ? completer() : waiter();
}

int main(void)
{
    start(1);
    run_threads(2, role);
    CHECK(freed == ROUNDS);
    return finish();
}
