/* ranks: 2 7 */
/* guest: no */
/* One rank goes through a collective before the others enter it, and damages what it has left in
 * its links. With 7 ranks, some get that only by way of others. */
#include "damage.h"

/* Enough for a reduction to combine straight from the link, were checksums off. */
enum { BYTES = 2048 };

static struct payload data, result;

static int broadcast(void)
{
    return MPI_Bcast(ARGUMENTS(data), 0, WORLD);
}

static int reduce(void)
{
    return MPI_Reduce(data.memory, result.memory, BYTES, MPI_BYTE, MPI_BOR, 0, WORLD);
}

static int run(int (*collective)(void), int first, bool damaged)
{
    int code = MPI_SUCCESS;
    begin_trial(BYTES / 2);
    memset(data.memory, 0, BYTES);
    meet();
    if (rank == first) {
        fill(&data);
        code = collective();
        CHECK(!damaged || flip_marks(&data) > 0);
    }
    meet();
    return rank == first ? code : collective();
}

static void judge_collective(int code, const struct payload *payload, bool damaged)
{
    CHECK(wrong_bits(payload) == damaged);
    CHECK(code == (damaged ? MPI_ERR_OTHER : MPI_SUCCESS));
    CHECK(!damaged || (error_says(code, "message of 2048 bytes from rank") &&
                       error_says(code, "in this collective fails its checksum")));
}

int main(void)
{
    start_checking(true);
    data = new_payload(BYTES, false);
    result = new_payload(BYTES, false);
    for (int damaged = 1; damaged >= 0; damaged--) {
        judge_collective(run(broadcast, 0, damaged), &data, damaged && rank != 0);
        int code = run(reduce, size - 1, damaged);
        if (rank == 0)
            judge_collective(code, &result, damaged);
    }
    free_payload(&data);
    free_payload(&result);
    return finish();
}
