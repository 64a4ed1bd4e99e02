/* ranks: 2 */
/* also with: WEFT_SPREAD=always; WEFT_SINGLE_COPY=off */
/* A rank that waits or tests for one thing, or sleeps in a wait, still serves its other pending
 * operations, on any tag and communicator. Here the awaited message is sent only after they end. */
#include "check.h"

enum { LONGEST = 300000, BURST = 400, BURST_LENGTH = 2000, SIGNAL = 1000 };
enum need { SYNCHRONOUS, LARGE, FULL_LINK, NEEDS };
enum way { RECEIVE, PROBE, TEST, IPROBE, WAYS };

static int data[BURST * BURST_LENGTH];

static void await_signal(enum way way)
{
    int done = false;
    if (way == PROBE)
        MPI_Probe(1, SIGNAL, WORLD, MPI_STATUS_IGNORE);
    while (way == IPROBE && !done)
        MPI_Iprobe(1, SIGNAL, WORLD, &done, MPI_STATUS_IGNORE);
    MPI_Request request;
    MPI_Irecv(nullptr, 0, MPI_INT, 1, SIGNAL, WORLD, &request);
    while (way == TEST && !done)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank 0 starts its side and turns away; rank 1 finishes its own, and then signals. */
static void serve(MPI_Comm comm, int tag, enum need need, enum way way, int sender)
{
    int count = need == FULL_LINK ? BURST : 1;
    int length = need == FULL_LINK ? BURST_LENGTH : need == LARGE ? LONGEST : 1;
    size_t total = (size_t)count * length;
    ramp(data, total, rank == sender ? tag : -1);
    MPI_Barrier(WORLD);
    if (rank == 1)
        sleep_ms(5);

    MPI_Request requests[BURST];
    for (int i = 0; i < count; i++) {
        int *part = data + (size_t)i * length;
        if (rank != sender)
            MPI_Irecv(part, length, MPI_INT, sender, tag, comm, &requests[i]);
        else
            (need == SYNCHRONOUS ? MPI_Issend : MPI_Isend)(part, length, MPI_INT, 1 - rank, tag,
                                                           comm, &requests[i]);
    }
    if (rank == 0)
        await_signal(way);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    if (rank == 1)
        MPI_Send(nullptr, 0, MPI_INT, 0, SIGNAL, WORLD);
    CHECK(is_ramp(data, total, tag));
}

int main(void)
{
    start(2);
    MPI_Comm other;
    MPI_Comm_dup(WORLD, &other);
    int tag = 0;
    for (enum need need = 0; need < NEEDS; need++)
        for (enum way way = 0; way < WAYS; way++)
            for (int variant = 0; variant < 4; variant++)
                serve(variant / 2 ? other : WORLD, tag++, need, way, variant % 2);
    MPI_Comm_free(&other);
    return finish();
}
