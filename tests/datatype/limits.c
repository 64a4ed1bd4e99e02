/* ranks: 1 */
/* Types that are very deep, very large or very repetitive take little memory, and those past the
 * limits are refused. */
#include "model.h"

#include <sys/mman.h>

enum { DEEPEST = 2048 };

static void replace(MPI_Datatype *type, MPI_Datatype next)
{
    if (*type != MPI_INT)
        MPI_Type_free(type);
    *type = next;
}

static void expect_bounds(MPI_Datatype type, MPI_Count bytes, MPI_Count extent)
{
    MPI_Count found, lb;
    MPI_Type_size_c(type, &found);
    CHECK(found == bytes);
    MPI_Type_get_extent_c(type, &lb, &found);
    CHECK(lb == 0 && found == extent);
}

/* Receives a short ramp into the start of one item. */
static void receive_start_of(MPI_Datatype type, int *in, int count)
{
    int *out = ramp(ints((size_t)count), (size_t)count, 1), elements;
    MPI_Status status;
    MPI_Sendrecv(out, count, MPI_INT, 0, 0, in, 1, type, 0, 0, WORLD, &status);
    MPI_Get_elements(&status, type, &elements);
    CHECK(elements == count);
    free(out);
}

/* Each level puts nine ints after the one below, too many for the levels to be merged. */
static void check_deep(int)
{
    enum { ADDED = 9, COUNT = 1 + DEEPEST * ADDED };
    MPI_Datatype type = MPI_INT, next, types[1 + ADDED];
    MPI_Aint offsets[1 + ADDED] = {};
    int lengths[1 + ADDED], *places = ints(COUNT), *in = ints(3 * COUNT);
    for (int i = 1; i < COUNT; i++)
        places[i] = 3 * i - i % 2;
    for (int level = 0; level < DEEPEST; level++) {
        for (int i = 0; i <= ADDED; i++) {
            types[i] = i == 0 ? type : MPI_INT;
            lengths[i] = 1;
            offsets[i] = i == 0 ? 0 : places[level * ADDED + i] * (MPI_Aint)sizeof(int);
        }
        MPI_Type_create_struct(1 + ADDED, lengths, offsets, types, &next);
        replace(&type, next);
    }
    MPI_Type_commit(&type);
    const int counts[] = {2, COUNT / 2, COUNT};
    for (int c = 0; c < LENGTH(counts); c++) {
        receive_start_of(type, in, counts[c]);
        for (int i = 0; i < COUNT; i++)
            CHECK(in[places[i]] == (i < counts[c] ? i + 1 : 0));
    }
    EXPECT_ERROR(MPI_Type_dup(type, &next), MPI_ERR_TYPE, "2048");
    MPI_Type_free(&type);
    free(places);
    free(in);
}

/* Each level holds the one below twice, so the last has 2^36 ints, no two of them adjacent. */
static void check_doubling(void)
{
    enum { LEVELS = 36 };
    MPI_Datatype type = MPI_INT, next;
    MPI_Aint extent = sizeof(int), seconds[LEVELS];
    for (int level = 0; level < LEVELS; level++) {
        seconds[level] = extent + (1 + level % 2) * (MPI_Aint)sizeof(int);
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, seconds[level]},
                               (MPI_Datatype[]){type, type}, &next);
        replace(&type, next);
        extent += seconds[level];
    }
    MPI_Type_commit(&type);
    expect_bounds(type, (MPI_Count)sizeof(int) << LEVELS, extent);

    int in[4000] = {};
    receive_start_of(type, in, 1000);
    for (int i = 0; i < 1000; i++) {
        MPI_Aint offset = 0;
        for (int level = 0; level < 10; level++)
            offset += (i >> level & 1) * seconds[level];
        CHECK(in[offset / (MPI_Aint)sizeof(int)] == i + 1);
    }
    MPI_Type_free(&type);
}

static void check_huge_counts(void)
{
    const MPI_Count count = 1LL << 40;
    MPI_Datatype type, empty;
    int narrow, in[8] = {};
    MPI_Type_vector_c(count, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    expect_bounds(type, 4 * count, 8 * count - 4);
    MPI_Type_size(type, &narrow);
    CHECK(narrow == MPI_UNDEFINED);
    MPI_Pack_size(1, type, WORLD, &narrow);
    CHECK(narrow == MPI_UNDEFINED);
    receive_start_of(type, in, 3);
    CHECK(memcmp(in, (int[8]){1, 0, 2, 0, 3}, sizeof in) == 0);

    MPI_Status status = {};
    MPI_Count elements;
    MPI_Status_set_elements_c(&status, type, count + 5);
    MPI_Get_elements_c(&status, type, &elements);
    CHECK(elements == count + 5);
    MPI_Get_elements(&status, type, &narrow);
    CHECK(narrow == MPI_UNDEFINED);
    MPI_Type_free(&type);

    MPI_Type_create_darray_c(2, 1, 1, &count, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){4},
                             (int[]){2}, MPI_ORDER_C, MPI_INT, &type);
    expect_bounds(type, 2 * count, 4 * count);
    MPI_Type_free(&type);

    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_vector_c(INT64_MAX, INT64_MAX, INT64_MAX, empty, &type);
    expect_bounds(type, 0, 0);
    MPI_Type_free(&type);
    MPI_Type_free(&empty);
}

static void check_overflow(void)
{
    const MPI_Count half = INT64_MAX / 2 + 1, sizes[] = {1 << 30, 1 << 30, 1 << 30};
    const MPI_Count ones[] = {1, 1, 1}, far[] = {-half, half};
    const int class = MPI_ERR_VALUE_TOO_LARGE;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    EXPECT_ERROR(MPI_Type_contiguous_c(half, MPI_SHORT, &type), class, "64 bits");
    EXPECT_ERROR(MPI_Type_vector_c(2, 1, half, MPI_INT, &type), class, "64 bits");
    EXPECT_ERROR(MPI_Type_vector_c(half, 2, 0, MPI_CHAR, &type), class, "64 bits");
    EXPECT_ERROR(MPI_Type_create_hvector_c(2, 1, INT64_MIN, MPI_INT, &type), class, "64 bits");
    EXPECT_ERROR(MPI_Type_create_hindexed_c(2, ones, far, MPI_INT, &type), class, "64 bits");
    EXPECT_ERROR(MPI_Type_indexed_c(1, ones, &half, MPI_INT, &type), class, "64 bits");
    EXPECT_ERROR(MPI_Type_create_resized_c(MPI_INT, half, half, &type), class, "64 bits");
    EXPECT_ERROR(MPI_Type_create_subarray_c(3, sizes, ones, ones, MPI_ORDER_C, MPI_INT, &type),
                 class, "64 bits");
    CHECK(type == MPI_DATATYPE_NULL);
}

static void check_far_apart(void)
{
    const size_t stride = (5UL << 30) / sizeof(int), bytes = (stride + 1) * sizeof(int);
    int *in = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(in != MAP_FAILED);
    MPI_Datatype type;
    MPI_Type_vector_c(2, 1, (MPI_Count)stride, MPI_INT, &type);
    MPI_Type_commit(&type);
    receive_start_of(type, in, 2);
    CHECK(in[0] == 1 && in[stride] == 2);
    MPI_Type_free(&type);
    munmap(in, bytes);
}

static void check_long_list(void)
{
    enum { BLOCKS = 1000000 };
    int *lengths = ints(BLOCKS), *places = ints(BLOCKS), *in = ints(3 * BLOCKS), next = 1;
    for (int i = 0; i < BLOCKS; i++) {
        lengths[i] = 1 + i % 2;
        places[i] = 3 * (BLOCKS - 1 - i);
    }
    MPI_Datatype type;
    MPI_Type_indexed(BLOCKS, lengths, places, MPI_INT, &type);
    MPI_Type_commit(&type);
    receive_start_of(type, in, BLOCKS / 2 * 3);
    for (int i = 0; i < BLOCKS; next += lengths[i++])
        CHECK(is_ramp(in + places[i], (size_t)lengths[i], next) && in[places[i] + 2] == 0);
    MPI_Type_free(&type);
    free(lengths);
    free(places);
    free(in);
}

int main(void)
{
    start(1);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    double before = peak_mib();
    run_threads(1, check_deep);
    check_doubling();
    check_huge_counts();
    check_overflow();
    check_far_apart();
    DEMAND(peak_mib() - before < 32, "the types took %.0f MiB", peak_mib() - before);
    check_long_list();
    DEMAND(peak_mib() - before < 160, "a million blocks took %.0f MiB", peak_mib() - before);
    return finish();
}
