/* ranks: 1 4 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter */
/* A message is matched by its communicator, its source and every bit of its tag. */
#include "ring.h"

enum { BITS = 31 };

static void every_tag_bit(void)
{
    int *limit, found, tags[BITS + 2] = {}, value;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, (void *)&limit, &found);
    CHECK(found && *limit == INT32_MAX);
    for (int bit = 0; bit < BITS; bit++)
        tags[1 + bit] = 1 << bit;
    tags[BITS + 1] = *limit;

    MPI_Request sends[BITS + 2];
    MPI_Status status;
    for (int i = 0; i < BITS + 2; i++)
        MPI_Isend(&tags[i], 1, MPI_INT, next, tags[i], WORLD, &sends[i]);
    for (int i = BITS + 1; i >= 0; i--) {
        MPI_Recv(&value, 1, MPI_INT, previous, tags[i], WORLD, &status);
        CHECK(value == tags[i] && describes(&status, previous, tags[i], 1));
    }
    MPI_Waitall(BITS + 2, sends, MPI_STATUSES_IGNORE);
}

/* Sources are ranks in the communicator, and no wildcard sees another's messages, or a barrier's.
 */
static void ranks_and_communicators(void)
{
    MPI_Comm reversed;
    MPI_Request bystander, sends[size];
    MPI_Status status;
    int value, unused;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Irecv(&unused, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &bystander);
    for (int to = 0; to < size; to++)
        MPI_Isend(&rank, 1, MPI_INT, to, 0, reversed, &sends[to]);
    for (int from = 0; from < size; from++) {
        MPI_Recv(&value, 1, MPI_INT, from == size - 1 ? MPI_ANY_SOURCE : from, 0, reversed,
                 &status);
        CHECK(value == size - 1 - from && describes(&status, from, 0, 1));
    }
    MPI_Waitall(size, sends, MPI_STATUSES_IGNORE);
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &status);
    CHECK(value == rank && describes(&status, 0, 0, 1));
    MPI_Barrier(WORLD);
    MPI_Cancel(&bystander);
    MPI_Wait(&bystander, &status);
    CHECK(was_cancelled(&status));
    MPI_Comm_free(&reversed);
}

/* Of the receives that fit, the oldest wins, in each of the 256 sequences of four patterns. */
static void oldest_receive_wins(void)
{
    for (int patterns = 0; patterns < 256; patterns++) {
        MPI_Request receives[4];
        int values[4];
        for (int i = 0; i < 4; i++) {
            int source = patterns >> 2 * i & 1 ? MPI_ANY_SOURCE : previous;
            int tag = patterns >> 2 * i & 2 ? MPI_ANY_TAG : 5;
            MPI_Irecv(&values[i], 1, MPI_INT, source, tag, WORLD, &receives[i]);
        }
        MPI_Barrier(WORLD);
        for (int i = 0; i < 4; i++)
            MPI_Send(&i, 1, MPI_INT, next, 5, WORLD);
        MPI_Waitall(4, receives, MPI_STATUSES_IGNORE);
        CHECK(is_ramp(values, 4, 0));
    }
}

int main(void)
{
    start_ring();
    every_tag_bit();
    ranks_and_communicators();
    oldest_receive_wins();
    return finish();
}
