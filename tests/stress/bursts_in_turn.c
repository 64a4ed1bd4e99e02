/* ranks: 2 */
/* Beyond the standard: threads that take turns to receive a burst of 12 MB of unexpected messages
 * do not each keep that memory. */
#include "check.h"

enum { THREADS = 32, MESSAGES = 100000, DATA = 1, END = 2 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all_alive; /* so that none inherits another's caches */
static int messages;

static void send_burst(void)
{
    MPI_Barrier(WORLD);
    for (int i = 0; i < messages; i++)
        MPI_Send(&i, 1, MPI_INT, 0, DATA, WORLD);
    MPI_Send(nullptr, 0, MPI_INT, 0, END, WORLD);
}

static void receive_burst(int)
{
    pthread_mutex_lock(&turn);
    MPI_Barrier(WORLD);
    MPI_Recv(nullptr, 0, MPI_INT, 1, END, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0, value; i < messages; i++) {
        MPI_Recv(&value, 1, MPI_INT, 1, DATA, WORLD, MPI_STATUS_IGNORE);
        CHECK(value == i);
    }
    pthread_mutex_unlock(&turn);
    pthread_barrier_wait(&all_alive);
}

int main(void)
{
    start(2);
    messages = native ? MESSAGES : MESSAGES / 20;
    pthread_barrier_init(&all_alive, nullptr, THREADS);
    double before = peak_mib();
    if (rank == 0)
        run_threads(THREADS, receive_burst);
    for (int i = 0; rank == 1 && i < THREADS; i++)
        send_burst();
    double growth = peak_mib() - before;
    DEMAND(growth < 100, "%d threads grew the rank by %.0f MiB", THREADS, growth);
    return finish();
}
