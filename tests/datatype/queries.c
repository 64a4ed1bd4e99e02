/* ranks: 1 */
/* Known answers: sizes and bounds, names, matching types, and absolute addresses. */
#include "expect.h"

#include <stddef.h>

static void expect_bounds(MPI_Datatype type, MPI_Count bytes, MPI_Count lb, MPI_Count extent)
{
    MPI_Count found[3];
    MPI_Type_size_x(type, &found[0]);
    MPI_Type_get_extent_x(type, &found[1], &found[2]);
    CHECK(found[0] == bytes && found[1] == lb && found[2] == extent);
}

static bool is_named(MPI_Datatype type, const char *expected)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Type_get_name(type, name, &length);
    return strcmp(name, expected) == 0 && length == (int)strlen(expected);
}

#define SAME_AS(type, Type)                                                                        \
    (expect_bounds(type, sizeof(Type), 0, sizeof(Type)), CHECK(is_named(type, #type)))

static void check_predefined(void)
{
    SAME_AS(MPI_WCHAR, wchar_t);
    SAME_AS(MPI_SHORT, short);
    SAME_AS(MPI_UNSIGNED_LONG, unsigned long);
    SAME_AS(MPI_INT64_T, int64_t);
    SAME_AS(MPI_AINT, MPI_Aint);
    SAME_AS(MPI_OFFSET, MPI_Offset);
    SAME_AS(MPI_C_BOOL, bool);
    SAME_AS(MPI_LONG_DOUBLE, long double);
    SAME_AS(MPI_C_DOUBLE_COMPLEX, double _Complex);
    SAME_AS(MPI_2INT, int[2]);
    expect_bounds(MPI_SHORT_INT, 6, 0, 8);
    expect_bounds(MPI_DOUBLE_INT, 12, 0, 16);
    expect_bounds(MPI_LONG_DOUBLE_INT, 20, 0, 32);

    MPI_Datatype type;
    MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type);
    CHECK(type == MPI_REAL8);
    MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 2, &type);
    CHECK(type == MPI_INTEGER2);
    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 8, &type);
    CHECK(type == MPI_COMPLEX8);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
    CHECK(type == MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_BYTE, MPI_INT, &type);
    CHECK(type == MPI_DATATYPE_NULL);
}

static void check_bounds(void)
{
    MPI_Datatype padded, downwards, marked, twice, mixed;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &padded);
    expect_bounds(padded, 9, 0, 16);
    MPI_Type_vector(3, 1, -2, padded, &downwards);
    expect_bounds(downwards, 27, -64, 80);
    MPI_Type_create_resized(MPI_INT, -3, 9, &marked);
    MPI_Type_contiguous(2, marked, &twice);
    expect_bounds(twice, 8, -3, 18);
    /* Bounds that were set outrank data that lies beyond them. */
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 100},
                           (MPI_Datatype[]){marked, MPI_DOUBLE}, &mixed);
    expect_bounds(mixed, 12, -3, 9);
    MPI_Datatype *made[] = {&padded, &downwards, &marked, &twice, &mixed};
    for (int i = 0; i < LENGTH(made); i++)
        MPI_Type_free(made[i]);
}

static void check_names_and_copies(void)
{
    MPI_Datatype type, copy;
    MPI_Type_contiguous(2, MPI_INT, &type);
    CHECK(is_named(type, ""));
    MPI_Type_set_name(type, " two ints  ");
    CHECK(is_named(type, " two ints"));

    char name[2 * MPI_MAX_OBJECT_NAME] = {};
    MPI_Type_set_name(type, memset(name, 'x', sizeof name - 1));
    name[MPI_MAX_OBJECT_NAME - 1] = '\0';
    CHECK(is_named(type, name));

    /* A copy is committed if its original is, but has no name. */
    int out[] = {4, 5}, in[2];
    MPI_Type_commit(&type);
    MPI_Type_dup(type, &copy);
    MPI_Type_free(&type);
    CHECK(is_named(copy, ""));
    MPI_Sendrecv(out, 1, copy, 0, 0, in, 2, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(is_ramp(in, 2, 4));
    MPI_Type_free(&copy);
}

static void check_envelope(void)
{
    MPI_Datatype type, old;
    int lengths[3], combiner, integers[2];
    MPI_Aint stride;
    MPI_Type_create_hvector(3, 2, -40, MPI_INT, &type);
    MPI_Type_get_envelope(type, &lengths[0], &lengths[1], &lengths[2], &combiner);
    CHECK(lengths[0] == 2 && lengths[1] == 1 && lengths[2] == 1);
    CHECK(combiner == MPI_COMBINER_HVECTOR);
    MPI_Type_get_contents(type, 2, 1, 1, integers, &stride, &old);
    CHECK(integers[0] == 3 && integers[1] == 2 && stride == -40 && old == MPI_INT);
    MPI_Type_free(&type);
}

static void check_absolute_addresses(void)
{
    static double far = 2.5;
    int near = 7, position = 0;
    char packed[sizeof near + sizeof far];
    MPI_Aint addresses[2];
    MPI_Datatype type;
    MPI_Get_address(&near, &addresses[0]);
    MPI_Get_address(&far, &addresses[1]);
    MPI_Type_create_struct(2, (int[]){1, 1}, addresses, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE},
                           &type);
    MPI_Type_commit(&type);
    MPI_Pack(MPI_BOTTOM, 1, type, packed, sizeof packed, &position, WORLD);
    far = near = 0;
    MPI_Sendrecv(packed, position, MPI_PACKED, 0, 0, MPI_BOTTOM, 1, type, 0, 0, WORLD,
                 MPI_STATUS_IGNORE);
    CHECK(near == 7 && far == 2.5);
    MPI_Type_free(&type);
}

int main(void)
{
    start(1);
    check_predefined();
    check_bounds();
    check_names_and_copies();
    check_envelope();
    check_absolute_addresses();
    return finish();
}
