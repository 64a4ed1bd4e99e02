/* ranks: 2 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter */
/* Sends started by different threads, ordered by a mutex hand-off, are not overtaken: with one
 * tag, then with many tags and an MPI_ANY_TAG receiver. This is the strict reading of the
 * standard's order rule: sends the program has ordered are not "logically concurrent". */
#include "check.h"

enum { THREADS = 4, MESSAGES = 6000, LARGE = 40000 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn = PTHREAD_COND_INITIALIZER;
static int next, many_tags, *data;

static int length(int i)
{
    return i % 101 == 0 ? LARGE : i % 7 == 0 ? 700 : 1;
}
static int tag(int i)
{
    return many_tags ? i % 61 : 5;
}

static void sender(int id)
{
    MPI_Request req[MESSAGES / THREADS];
    for (int i = id; i < MESSAGES; i += THREADS) {
        pthread_mutex_lock(&lock);
        while (next != i)
            pthread_cond_wait(&turn, &lock);
        MPI_Isend(data + i, length(i), MPI_INT, 1, tag(i), WORLD, &req[i / THREADS]);
        next++;
        pthread_cond_broadcast(&turn);
        pthread_mutex_unlock(&lock);
    }
    for (int i = 0; i < MESSAGES / THREADS; i++)
        MPI_Wait(&req[i], MPI_STATUS_IGNORE);
}

int main(void)
{
    start(2);
    data = ramp(ints(MESSAGES + LARGE), MESSAGES + LARGE, 0);
    for (int round = 0; round < 4; round++) {
        many_tags = round / 2;
        next = 0;
        MPI_Barrier(WORLD);
        if (rank == 0) {
            run_threads(THREADS, sender);
            continue;
        }
        if (round % 2)
            sleep_ms(200); /* let every queue on the way fill up */
        for (int i = 0; i < MESSAGES; i++) {
            MPI_Status st;
            MPI_Recv(data, LARGE, MPI_INT, 0, many_tags ? MPI_ANY_TAG : tag(i), WORLD, &st);
            CHECK(st.MPI_TAG == tag(i) && int_count(&st) == length(i));
            CHECK(is_ramp(data, length(i), i));
        }
    }
    free(data);
    return finish();
}
