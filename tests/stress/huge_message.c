/* ranks: 2 */
/* also with: WEFT_SINGLE_COPY=off */
/* A message of more than 4 GiB arrives whole. So does a strided one that starts inside the buffer,
 * runs backwards over more than 4 GiB and must leave the gaps alone. Needs 4.1 GiB of memory: the
 * sender's buffer is zeros, never touched, with a distinct block about every MiB. */
#include "check.h"

#include <string.h>
#include <unistd.h>

enum { N = (1 << 30) + (1 << 21) + 3 }; /* ints */
enum { BLOCKS = 4099, BLOCK = 251, STRIDE = 262201, SENT_AT = 17, PUT_AT = 1001 };
static_assert((BLOCKS - 1LL) * STRIDE > 1 << 30, "the blocks span more than 4 GiB");
static_assert((BLOCKS - 1LL) * STRIDE + PUT_AT + BLOCK <= N, "the blocks fit the buffer");

static const MPI_Count BYTES = (MPI_Count)N * sizeof(int);

static int *block(int *first, int index)
{
    return first + (size_t)index * STRIDE;
}

/* Checks and clears the blocks, so that one last sweep covers everything between them. */
static void take_blocks(int *first, bool reversed)
{
    for (int b = 0; b < BLOCKS; b++) {
        CHECK(is_ramp(block(first, b), BLOCK, 1 + (reversed ? BLOCKS - 1 - b : b) * BLOCK));
        memset(block(first, b), 0, BLOCK * sizeof *first);
    }
}

static void send_both(int *buf, MPI_Datatype strided)
{
    for (int b = 0; b < BLOCKS; b++)
        ramp(block(buf + SENT_AT, b), BLOCK, 1 + b * BLOCK);
    MPI_Send_c(buf, BYTES, MPI_BYTE, 1, 0, WORLD);
    MPI_Send(block(buf + SENT_AT, BLOCKS - 1), 1, strided, 1, 1, WORLD);
}

static void receive_both(int *buf, MPI_Datatype strided)
{
    MPI_Status status;
    MPI_Count bytes;
    int narrow;
    MPI_Probe(0, 0, WORLD, &status);
    MPI_Get_count_c(&status, MPI_BYTE, &bytes);
    MPI_Get_count(&status, MPI_BYTE, &narrow);
    CHECK(bytes == BYTES && narrow == MPI_UNDEFINED);

    memset(buf, -1, (N + 1) * sizeof *buf);
    MPI_Recv_c(buf, BYTES + (MPI_Count)sizeof *buf, MPI_BYTE, 0, 0, WORLD, &status);
    CHECK(int_count(&status) == N && buf[N] == -1);
    take_blocks(buf + SENT_AT, false);
    MPI_Recv(buf + PUT_AT, 1, strided, 0, 1, WORLD, &status);
    take_blocks(buf + PUT_AT, true);
    for (int i = 0; i < N; i++)
        CHECK(buf[i] == 0);
}

int main(void)
{
    if (!full || !native || sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < BYTES * 3 / 2)
        return SKIP;
    start(2);
    MPI_Datatype strided;
    MPI_Type_vector(BLOCKS, BLOCK, rank == 0 ? -STRIDE : STRIDE, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    int *buf = ints(N + 1);
    if (rank == 0)
        send_both(buf, strided);
    else
        receive_both(buf, strided);
    MPI_Type_free(&strided);
    free(buf);
    return finish();
}
