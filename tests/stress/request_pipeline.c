/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always */
/* One thread only starts requests and another only finishes them. Beyond the standard: what the
 * second gives back finds its way to the first, so memory stays flat. */
#include "check.h"

#include <semaphore.h>

enum { BATCH = 200, LONGEST = 100 };

static MPI_Request requests[2 * BATCH];
static int batches, in[BATCH][LONGEST], payload[BATCH + LONGEST];
static sem_t turns[2];

static int length_of(int index)
{
    return 1 + index % LONGEST;
}

static void begin_batch(void)
{
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int i = 0; i < BATCH; i++)
        MPI_Issend(payload + i, length_of(i), MPI_INT, next, i % 3, WORLD, &requests[BATCH + i]);
    for (int i = 0; i < BATCH; i++)
        MPI_Irecv(in[i], LONGEST, MPI_INT, previous, i % 3, WORLD, &requests[i]);
}

static void finish_batch(void)
{
    MPI_Waitall(2 * BATCH, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < BATCH; i++) {
        CHECK(is_ramp(in[i], length_of(i), i));
        in[i][0] = -1;
    }
}

static void take_turns(int id)
{
    for (int batch = 0; batch < batches; batch++) {
        CHECK(sem_wait(&turns[id]) == 0);
        (id == 0 ? begin_batch : finish_batch)();
        sem_post(&turns[1 - id]);
    }
}

int main(void)
{
    start(ANY_SIZE);
    ramp(payload, BATCH + LONGEST, 0);
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    batches = 100;
    run_threads(2, take_turns);
    double before = peak_mib();
    batches = !native ? 100 : full ? 20000 : 1500;
    run_threads(2, take_turns);
    double growth = peak_mib() - before;
    DEMAND(growth < 8, "grew %.1f MiB over %d requests", growth, 2 * BATCH * batches);
    return finish();
}
