/* ranks: 2 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter */
/* Receives posted by different threads, ordered by a mutex hand-off, match in that order whatever
 * their mix of wildcards. This is the strict reading of the standard's order rule: receives the
 * program has ordered are not "logically concurrent". */
#include "check.h"

enum { THREADS = 4, MESSAGES = 4000 };
enum { RECEIVES_FIRST, SENDS_FIRST, RACING, MODES };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn = PTHREAD_COND_INITIALIZER;
static MPI_Request req[MESSAGES];
static MPI_Status status[MESSAGES];
static int next, data[MESSAGES];

static int tag(int i)
{
    return i / 2 % 3;
}

/* Receive i fits message i, and so do many later receives; order alone decides. */
static void poster(int id)
{
    for (int i = id; i < MESSAGES; i += THREADS) {
        int source = i % 5 < 2 ? MPI_ANY_SOURCE : 0;
        int wanted = i % 7 < 2 ? MPI_ANY_TAG : tag(i);
        pthread_mutex_lock(&lock);
        while (next != i)
            pthread_cond_wait(&turn, &lock);
        MPI_Irecv(&data[i], 1, MPI_INT, source, wanted, WORLD, &req[i]);
        next++;
        pthread_cond_broadcast(&turn);
        pthread_mutex_unlock(&lock);
    }
}

int main(void)
{
    start(2);
    for (int round = 0; round < (emulated ? 1 : 2) * MODES; round++) {
        int mode = round % MODES, first = 1 + round * MESSAGES;
        next = 0;
        MPI_Barrier(WORLD);
        if (rank == 0) {
            ramp(data, MESSAGES, first);
            if (mode == RECEIVES_FIRST)
                MPI_Barrier(WORLD);
            for (int i = 0; i < MESSAGES; i++) {
                MPI_Isend(&data[i], 1, MPI_INT, 1, tag(i), WORLD, &req[i]);
                if (mode == RACING)
                    compute(5e-6);
            }
            if (mode == SENDS_FIRST)
                MPI_Barrier(WORLD);
        } else {
            if (mode == SENDS_FIRST)
                MPI_Barrier(WORLD);
            run_threads(THREADS, poster);
            if (mode == RECEIVES_FIRST)
                MPI_Barrier(WORLD);
        }
        MPI_Waitall(MESSAGES, req, status);
        CHECK(is_ramp(data, MESSAGES, first));
        for (int i = 0; rank == 1 && i < MESSAGES; i++)
            CHECK(status[i].MPI_SOURCE == 0 && status[i].MPI_TAG == tag(i));
    }
    return finish();
}
