/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter; WEFT_SINGLE_COPY=off */
/* Nonblocking sends outrun a receiver, first by more than a link holds, then by more than it keeps
 * of unexpected messages. The last message can still be received first, the rest keep their order,
 * and afterwards a small send is again complete without its receive. */
#include "check.h"

enum { LONGEST = 8192, TAGS = 5, LAST_TAG = 77 };

static int next, previous, *payload;

static int length_of(int index)
{
    return index % 4 == 0 ? 1 + index % 50 : LONGEST - index % 3000;
}

static void outrun(int messages, bool any_tag)
{
    static int in[LONGEST];
    MPI_Request *sends = calloc(messages + 1, sizeof(MPI_Request));
    CHECK(sends);
    for (int i = 0; i < messages; i++)
        MPI_Isend(payload + i, length_of(i), MPI_INT, next, i % TAGS, WORLD, &sends[i]);
    MPI_Isend(&messages, 1, MPI_INT, next, LAST_TAG, WORLD, &sends[messages]);

    MPI_Recv(in, 1, MPI_INT, previous, LAST_TAG, WORLD, MPI_STATUS_IGNORE);
    CHECK(in[0] == messages);
    MPI_Barrier(WORLD);
    for (int i = 0; i < messages; i++) {
        MPI_Status status;
        MPI_Recv(in, LONGEST, MPI_INT, previous, any_tag ? MPI_ANY_TAG : i % TAGS, WORLD, &status);
        CHECK(status.MPI_TAG == i % TAGS && int_count(&status) == length_of(i));
        CHECK(is_ramp(in, length_of(i), i));
    }
    MPI_Waitall(messages + 1, sends, MPI_STATUSES_IGNORE);
    free((void *)sends);
    MPI_Barrier(WORLD);
}

/* Many programs count on this, though the standard calls them unsafe. */
static void send_before_receiving(void)
{
    int got;
    MPI_Send(&rank, 1, MPI_INT, next, 0, WORLD);
    MPI_Recv(&got, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(got == previous);
}

int main(void)
{
    enum { FEW = 200, MANY = 4000 }; /* 4 MB and 80 MB */
    start(ANY_SIZE);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    payload = ramp(ints(MANY + LONGEST), MANY + LONGEST, 0);
    for (int any_tag = 0; any_tag < 2; any_tag++) {
        outrun(FEW, any_tag);
        outrun(MANY, any_tag);
        send_before_receiving();
    }
    free(payload);
    return finish();
}
