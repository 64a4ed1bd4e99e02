/* ranks: 2 */
/* The int and the large-count form of a call share one implementation: values pass between them
 * whole, and one that does not fit an int becomes MPI_UNDEFINED. */
#include "refusal.h"

#include <limits.h>

static const MPI_Count huge = (MPI_Count)5 << 30;

static void test_results(void)
{
    MPI_Datatype type;
    MPI_Count wide;
    int narrow;
    MPI_Type_contiguous_c(huge, MPI_BYTE, &type);
    MPI_Type_size_c(type, &wide);
    MPI_Type_size(type, &narrow);
    CHECK(wide == huge && narrow == MPI_UNDEFINED);
    MPI_Type_size_x(type, &wide);
    CHECK(wide == huge);
    MPI_Type_free(&type);

    MPI_Status status;
    for (MPI_Count count = INT_MAX; count <= (MPI_Count)INT_MAX + 1; count++) {
        MPI_Status_set_elements_c(&status, MPI_INT, count);
        MPI_Get_count_c(&status, MPI_INT, &wide);
        CHECK(wide == count && int_count(&status) == (count == INT_MAX ? INT_MAX : MPI_UNDEFINED));
    }
}

static void test_counts(void)
{
    int sent[4], received[4];
    MPI_Status status;
    MPI_Request request;
    MPI_Isend(ramp(sent, 4, rank), 4, MPI_INT, 1 - rank, 0, WORLD, &request);
    /* Cut to 32 bits, this count would truncate the message. */
    CHECK(MPI_Recv_c(received, ((MPI_Count)1 << 32) + 1, MPI_INT, 1 - rank, 0, WORLD, &status) ==
          MPI_SUCCESS);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(int_count(&status) == 4 && is_ramp(received, 4, 1 - rank));

    REFUSED(MPI_Send_c(sent, -huge, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT, "count -5368709120");
    REFUSED(MPI_Send_c(sent, INT64_MAX / 2, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT, "overflows");
}

static void test_position(void)
{
    int packed[3], unpacked[3], narrow = 0;
    MPI_Count wide = 0;
    for (int i = 0; i < 3; i++)
        MPI_Pack(&i, 1, MPI_INT, packed, sizeof packed, &narrow, WORLD);
    for (int i = 0; i < 3; i++)
        MPI_Unpack_c(packed, sizeof packed, &wide, &unpacked[i], 1, MPI_INT, WORLD);
    CHECK(narrow == sizeof packed && wide == narrow && is_ramp(unpacked, 3, 0));
}

/* The int form widens short arrays on the stack, and long ones on the heap. */
static void test_arrays(int length)
{
    int *lengths = ints(length), *places = ints(length);
    MPI_Count wide_lengths[length], wide_places[length];
    for (int i = 0; i < length; i++) {
        wide_lengths[i] = lengths[i] = i + 1;
        wide_places[i] = places[i] = -1000 * i;
    }
    MPI_Datatype types[2];
    MPI_Type_indexed(length, lengths, places, MPI_CHAR, &types[0]);
    MPI_Type_indexed_c(length, wide_lengths, wide_places, MPI_CHAR, &types[1]);
    for (int form = 0; form < 2; form++) {
        MPI_Count bytes, lb, extent;
        MPI_Type_size_c(types[form], &bytes);
        MPI_Type_get_extent_c(types[form], &lb, &extent);
        CHECK(bytes == length * (length + 1) / 2 && lb == places[length - 1] && extent == 1 - lb);
        MPI_Type_free(&types[form]);
    }
    lengths[length - 1] = -8;
    REFUSED(MPI_Type_indexed(length, lengths, places, MPI_CHAR, types), MPI_ERR_COUNT, "] = -8");
    free(lengths);
    free(places);
}

int main(void)
{
    start_returning(2);
    test_results();
    test_counts();
    test_position();
    test_arrays(1);
    test_arrays(64);
    test_arrays(65);
    test_arrays(900);
    return finish();
}
