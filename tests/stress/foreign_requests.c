/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter; WEFT_SINGLE_COPY=off */
/* Threads start sends and receives and exit at once. Other threads finish them, in every way there
 * is, while a third generation already reuses what the first left behind. */
#include "check.h"

enum { THREADS = 4, EACH = 24, LONGEST = 10000 };
enum way { WAIT, WAITALL, WAITANY, WAITSOME, TEST, TESTALL, WAYS };

static struct batch {
    MPI_Request requests[2 * EACH]; /* receives, then sends */
    int in[EACH][LONGEST];
} batches[2][THREADS];

static int generation, generations, payload[LONGEST + EACH];

static int length_of(int index)
{
    return index % 8 == 5 ? LONGEST : 1 + index;
}

static void begin(struct batch *batch, int tag)
{
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int i = 0; i < EACH; i++) {
        MPI_Request *send = &batch->requests[EACH + i];
        batch->in[i][0] = -1;
        MPI_Irecv(batch->in[i], LONGEST, MPI_INT, previous, tag, WORLD, &batch->requests[i]);
        (i % 6 ? MPI_Isend : MPI_Issend)(payload + i, length_of(i), MPI_INT, next, tag, WORLD,
                                         send);
        if (i % 7 == 5)
            MPI_Request_free(send);
    }
}

static void advance(MPI_Request requests[], int first, enum way way)
{
    int count = 2 * EACH, result, indices[2 * EACH];
    if (way == WAIT)
        MPI_Wait(&requests[first], MPI_STATUS_IGNORE);
    else if (way == WAITALL)
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    else if (way == WAITANY)
        MPI_Waitany(count, requests, &result, MPI_STATUS_IGNORE);
    else if (way == WAITSOME)
        MPI_Waitsome(count, requests, &result, indices, MPI_STATUSES_IGNORE);
    else if (way == TEST)
        MPI_Test(&requests[first], &result, MPI_STATUS_IGNORE);
    else
        MPI_Testall(count, requests, &result, MPI_STATUSES_IGNORE);
    if (way >= TEST && !result)
        sched_yield();
}

static void conclude(struct batch *batch, enum way way)
{
    for (int i = 0; i < 2 * EACH; i++)
        while (batch->requests[i] != MPI_REQUEST_NULL)
            advance(batch->requests, i, way);
    for (int i = 0; i < EACH; i++)
        CHECK(is_ramp(batch->in[i], length_of(i), i));
}

static void begin_or_conclude(int id)
{
    int slot = id / 2;
    if (id % 2 == 0 && generation < generations)
        begin(&batches[generation % 2][slot], generation % 3 * THREADS + slot);
    if (id % 2 == 1 && generation > 0)
        conclude(&batches[(generation - 1) % 2][slot], (generation + slot + rank) % WAYS);
}

int main(void)
{
    start(ANY_SIZE);
    ramp(payload, LONGEST + EACH, 0);
    generations = sized(300, 5000);
    for (generation = 0; generation <= generations; generation++)
        run_threads(2 * THREADS, begin_or_conclude);
    return finish();
}
