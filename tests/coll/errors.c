/* ranks: 2 5 */
/* also with: TEST_STORED=1 */
/* Bad arguments and mismatched lengths give errors, hang no rank, and leave the library usable. */
#include "forms.h"
#include "model.h"
#include "stress/mode.h"

#define FAILS(class, call) EXPECT_ERROR(call, class, "")

static void check_usable(void)
{
    int sum;
    CHECK(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD) == MPI_SUCCESS);
    CHECK(sum == size * (size - 1) / 2);
}

static void check_arguments(void)
{
    int in[MOST_RANKS] = {}, out[MOST_RANKS], ones[MOST_RANKS], places[MOST_RANKS],
        bad[MOST_RANKS] = {0, -3};
    MPI_Datatype types[MOST_RANKS];
    for (int i = 0; i < size; i++) {
        ones[i] = 1;
        places[i] = i;
        types[i] = i == 1 ? MPI_DATATYPE_NULL : MPI_CHAR;
    }
    FAILS(MPI_ERR_COMM, MPI_Barrier(MPI_COMM_NULL));
    FAILS(MPI_ERR_ROOT, MPI_Bcast(in, 1, MPI_INT, size, WORLD));
    FAILS(MPI_ERR_ROOT, MPI_Gather(in, 1, MPI_INT, out, 1, MPI_INT, -1, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Bcast(in, -1, MPI_INT, 0, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Allgatherv(in, 1, MPI_INT, out, bad, places, MPI_INT, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Reduce_scatter(in, out, bad, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_ERR_ARG, MPI_Allgatherv(in, 1, MPI_INT, out, ones, nullptr, MPI_INT, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Alltoallw(in, ones, places, types, out, ones, places, types, WORLD));
    FAILS(MPI_ERR_OP, MPI_Allreduce(in, out, 1, MPI_INT, MPI_OP_NULL, WORLD));
    FAILS(MPI_ERR_OP, MPI_Scan(in, out, 1, MPI_FLOAT, MPI_BAND, WORLD));
    FAILS(MPI_ERR_OP, MPI_Reduce(in, out, 1, MPI_INT, MPI_REPLACE, 0, WORLD));

    FAILS(MPI_ERR_BUFFER, MPI_Bcast(MPI_IN_PLACE, 1, MPI_INT, 0, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Allreduce(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Allreduce(in, nullptr, 1, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Allreduce(in, in, 1, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Alltoall(in, 1, MPI_INT, in, 1, MPI_INT, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Allgatherv(in, 1, MPI_INT, nullptr, ones, places, MPI_INT, WORLD));
    FAILS(MPI_ERR_BUFFER,
          MPI_Alltoallv(in, ones, places, MPI_INT, MPI_IN_PLACE, ones, places, MPI_INT, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Reduce_scatter(nullptr, out, ones, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Reduce_scatter(in, nullptr, ones, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_ERR_BUFFER,
          MPI_Reduce(MPI_IN_PLACE, out, 1, MPI_INT, MPI_SUM, (rank + 1) % size, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Reduce(in, nullptr, 1, MPI_INT, MPI_SUM, rank, WORLD));
}

static void check_overflow(void)
{
    char in[1] = {}, out[1];
    MPI_Count half = INT64_MAX / 2 + 1, counts[MOST_RANKS];
    MPI_Aint places[MOST_RANKS] = {};
    for (int i = 0; i < size; i++)
        counts[i] = half;
    FAILS(MPI_ERR_COUNT, MPI_Bcast_c(in, half, MPI_INT, 0, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Alltoall_c(in, half, MPI_BYTE, out, half, MPI_BYTE, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Allgather_c(in, half, MPI_BYTE, out, half, MPI_BYTE, WORLD));
    FAILS(MPI_ERR_COUNT,
          MPI_Allgatherv_c(in, half, MPI_BYTE, out, counts, places, MPI_BYTE, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Reduce_scatter_c(in, out, counts, MPI_BYTE, MPI_BOR, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Reduce_scatter_block_c(in, out, half, MPI_BYTE, MPI_BOR, WORLD));
    for (int i = 0; i < size; i++) {
        counts[i] = 1;
        places[i] = half;
    }
    FAILS(MPI_ERR_ARG, MPI_Allgatherv_c(in, 1, MPI_INT, out, counts, places, MPI_INT, WORLD));
}

/* Rank 1 passes `length` + `excess` where the others pass `length`. */
static void check_bcast_mismatch(int length, int excess)
{
    int own_length = rank == 1 ? length + excess : length;
    struct array array = array_create(own_length, DENSE);
    if (rank == 0)
        fill(&array, 0, length, 0, 0);
    int code = MPI_Bcast(array.base, own_length, MPI_INT, 0, WORLD);
    if (rank == 1)
        EXPECT_ERROR(code, excess < 0 ? MPI_ERR_TRUNCATE : MPI_ERR_NOT_SAME, "rank 0 sent");
    else
        CHECK(code == MPI_SUCCESS);
    expect(&array, 0, own_length < length ? own_length : length, 0, 0);
    array_destroy(&array);
}

static void check_truncated_blocks(int length)
{
    struct array out = array_create(size * (length + 1), DENSE);
    struct array in = array_create(size * length, DENSE);
    for (int i = 0; i < size; i++)
        fill(&out, i * (length + 1), length + 1, rank, i);

    FAILS(MPI_ERR_TRUNCATE,
          MPI_Scatter(out.base, length + 1, MPI_INT, in.base, length, MPI_INT, 0, WORLD));
    expect(&in, 0, length, 0, rank);

    FAILS(rank == 0 ? MPI_ERR_TRUNCATE : MPI_SUCCESS,
          MPI_Gather(out.base, length + 1, MPI_INT, in.base, length, MPI_INT, 0, WORLD));
    for (int i = 0; rank == 0 && i < size; i++)
        expect(&in, i * length, length, i, 0);

    FAILS(MPI_ERR_TRUNCATE,
          MPI_Allgather(out.base, length + 1, MPI_INT, in.base, length, MPI_INT, WORLD));
    for (int i = 0; i < size; i++)
        expect(&in, i * length, length, i, 0);

    FAILS(MPI_ERR_TRUNCATE,
          MPI_Alltoall(out.base, length + 1, MPI_INT, in.base, length, MPI_INT, WORLD));
    for (int i = 0; i < size; i++) {
        expect(&in, i * length, length, i, rank);
        expect(&out, i * (length + 1), length + 1, rank, i);
    }
    array_destroy(&out);
    array_destroy(&in);
}

static void check_allreduce_mismatch(void)
{
    int in[2] = {1, 1}, out[2] = {0, UNTOUCHED};
    int code = MPI_Allreduce(in, out, rank == 1 ? 2 : 1, MPI_INT, MPI_SUM, WORLD);
    /* Over shared memory, so few ranks all hear from rank 1 directly. */
    bool gets_too_much = rank == 0 || transport_is("shm");
    FAILS(rank == 1 ? MPI_ERR_NOT_SAME : gets_too_much ? MPI_ERR_TRUNCATE : MPI_SUCCESS, code);
    CHECK(rank == 1 || out[1] == UNTOUCHED);
}

static void check_spare_room(void)
{
    int out[MOST_RANKS], in[2] = {UNTOUCHED, UNTOUCHED};
    ramp(out, MOST_RANKS, 0);
    CHECK(MPI_Scatter(out, 1, MPI_INT, in, 2, MPI_INT, 0, WORLD) == MPI_SUCCESS);
    CHECK(in[0] == rank && in[1] == UNTOUCHED);
}

int main(void)
{
    start(ANY_SIZE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    check_arguments();
    check_overflow();
    check_usable();

    const int lengths[] = {1, 1000, 50000};
    for (int i = 0; i < LENGTH(lengths); i++) {
        check_bcast_mismatch(lengths[i], -1);
        check_bcast_mismatch(lengths[i], 1);
        check_truncated_blocks(lengths[i] - 1);
    }
    check_allreduce_mismatch();
    check_spare_room();
    check_usable();
    return finish();
}
