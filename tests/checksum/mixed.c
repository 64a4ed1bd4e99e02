/* ranks: 3 */
/* Rank 1 alone has checksums off. All work together, and the other two still check each other. */
#include "damage.h"

static void exchange(size_t bytes, int distance)
{
    struct payload out = new_payload(bytes, false), in = new_payload(bytes, false);
    begin_trial(0);
    fill(&out);
    CHECK(MPI_Sendrecv(ARGUMENTS(out), (rank + distance) % size, TAG, ARGUMENTS(in),
                       (rank + size - distance) % size, TAG, WORLD,
                       MPI_STATUS_IGNORE) == MPI_SUCCESS);
    CHECK(wrong_bits(&in) == 0);
    free_payload(&out);
    free_payload(&in);
}

/* Rank 1 combines straight from its links, and has nothing to read back. */
static void sum(int count)
{
    int *own = ramp(ints(count), count, rank), *total = ints(count);
    CHECK(MPI_Reduce(own, total, count, MPI_INT, MPI_SUM, 1, WORLD) == MPI_SUCCESS);
    for (int index = 0; rank == 1 && index < count; index++)
        CHECK(total[index] == 3 * index + 3);
    free(own);
    free(total);
}

int main(void)
{
    const char *own_rank = getenv("WEFT_RANK");
    setenv("WEFT_CHECKSUM", own_rank && strcmp(own_rank, "1") == 0 ? "0" : "1", true);
    start_checking(false);
    enum { LARGE = 1 << 18 };
    for (int bytes = 1; bytes <= LARGE; bytes *= 8) {
        exchange(bytes, 1);
        exchange(bytes, 2);
        sum(bytes);
    }

    struct payload payload = new_payload(LARGE, false);
    MPI_Request send = MPI_REQUEST_NULL;
    if (sends) {
        fill(&payload);
        MPI_Isend(ARGUMENTS(payload), receiver, TAG, WORLD, &send);
        flip_bit(&payload, 1);
    }
    MPI_Barrier(WORLD);
    if (receives)
        receive_and_judge(&payload, true);
    must_succeed(&send);
    free_payload(&payload);
    return finish();
}
