/* ranks: 1 */
/* Hundreds of threads each receive a little of a backlog. Once nothing waits any more,
 * a small send is again complete without its receive. */
#include "check.h"

enum { THREADS = 600, EACH = 2, LENGTH = 7500, BACKLOG = 1500 };

static pthread_barrier_t all_alive;
static int out[LENGTH];

static void receive_some(int count)
{
    int in[LENGTH];
    for (int i = 0; i < count; i++) {
        MPI_Recv(in, LENGTH, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(is_ramp(in, LENGTH, 0));
    }
}

static void receive_share(int)
{
    receive_some(EACH);
    pthread_barrier_wait(&all_alive);
}

int main(void)
{
    static MPI_Request sends[BACKLOG + 1];
    start(1);
    ramp(out, LENGTH, 0);
    for (int i = 0; i <= BACKLOG; i++)
        MPI_Isend(out, LENGTH, MPI_INT, 0, i == BACKLOG, WORLD, &sends[i]);
    static int last[LENGTH];
    MPI_Recv(last, LENGTH, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    pthread_barrier_init(&all_alive, nullptr, THREADS);
    run_threads(THREADS, receive_share);
    receive_some(BACKLOG - THREADS * EACH);
    MPI_Waitall(BACKLOG + 1, sends, MPI_STATUSES_IGNORE);

    MPI_Send(out, 1, MPI_INT, 0, 0, WORLD); /* hangs */
    MPI_Recv(out, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    return finish();
}
