/* ranks: 1 */
/* A bad argument gives its class and names its cause, and changes nothing. */
#include "expect.h"

static const int ones[] = {1, 1}, fours[] = {4, 4};

static void check_constructors(void)
{
    const int negative[] = {1, -5};
    const MPI_Aint offsets[] = {0, 8};
    const MPI_Datatype with_null[] = {MPI_INT, MPI_DATATYPE_NULL};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    EXPECT_ERROR(MPI_Type_contiguous(-2, MPI_INT, &type), MPI_ERR_COUNT, "-2");
    EXPECT_ERROR(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE, "oldtype");
    EXPECT_ERROR(MPI_Type_contiguous(1, (MPI_Datatype)WORLD, &type), MPI_ERR_TYPE, "oldtype");
    EXPECT_ERROR(MPI_Type_contiguous(1, MPI_INT, nullptr), MPI_ERR_ARG, "newtype");
    EXPECT_ERROR(MPI_Type_vector(1, -3, 1, MPI_INT, &type), MPI_ERR_COUNT, "-3");
    EXPECT_ERROR(MPI_Type_indexed(2, negative, ones, MPI_INT, &type), MPI_ERR_COUNT, "-5");
    EXPECT_ERROR(MPI_Type_indexed(2, ones, nullptr, MPI_INT, &type), MPI_ERR_ARG, "displacements");
    EXPECT_ERROR(MPI_Type_create_hindexed(2, nullptr, offsets, MPI_INT, &type), MPI_ERR_ARG,
                 "blocklengths");
    EXPECT_ERROR(MPI_Type_create_indexed_block(2, -1, ones, MPI_INT, &type), MPI_ERR_COUNT, "-1");
    EXPECT_ERROR(MPI_Type_create_struct(2, ones, offsets, with_null, &type), MPI_ERR_TYPE, "[1]");
    EXPECT_ERROR(MPI_Type_create_struct(2, ones, offsets, nullptr, &type), MPI_ERR_ARG, "types");
    EXPECT_ERROR(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type), MPI_ERR_ARG, "size 3");
    EXPECT_ERROR(MPI_Type_match_size(-9, 4, &type), MPI_ERR_ARG, "-9");
    CHECK(type == MPI_DATATYPE_NULL);

    CHECK(MPI_Type_create_struct(0, nullptr, nullptr, nullptr, &type) == MPI_SUCCESS);
    CHECK(MPI_Type_free(&type) == MPI_SUCCESS);
}

static int subarray(int dimensions, const int *sizes, const int *starts, int order)
{
    MPI_Datatype type;
    return MPI_Type_create_subarray(dimensions, sizes, ones, starts, order, MPI_INT, &type);
}

static int darray(int total, int own, int distribution, int argument, int processes)
{
    MPI_Datatype type;
    return MPI_Type_create_darray(total, own, 1, fours, &distribution, &argument, &processes,
                                  MPI_ORDER_C, MPI_INT, &type);
}

static void check_arrays(void)
{
    EXPECT_ERROR(subarray(0, fours, ones, MPI_ORDER_C), MPI_ERR_ARG, "ndims 0");
    EXPECT_ERROR(subarray(2, fours, ones, -7), MPI_ERR_ARG, "order -7");
    EXPECT_ERROR(subarray(2, fours, fours, MPI_ORDER_C), MPI_ERR_ARG, "start 4");
    EXPECT_ERROR(subarray(2, (int[]){4, 0}, ones, MPI_ORDER_C), MPI_ERR_ARG, "dimension 1");
    EXPECT_ERROR(darray(2, 2, MPI_DISTRIBUTE_CYCLIC, 1, 2), MPI_ERR_RANK, "rank 2");
    EXPECT_ERROR(darray(3, 0, MPI_DISTRIBUTE_CYCLIC, 1, 2), MPI_ERR_ARG, "size 3");
    EXPECT_ERROR(darray(2, 0, MPI_DISTRIBUTE_CYCLIC, 0, 2), MPI_ERR_ARG, "block size 0");
    EXPECT_ERROR(darray(2, 0, MPI_DISTRIBUTE_BLOCK, 1, 2), MPI_ERR_ARG, "do not cover");
    EXPECT_ERROR(darray(2, 0, MPI_DISTRIBUTE_NONE, 1, 2), MPI_ERR_ARG, "not distributed");
    EXPECT_ERROR(darray(2, 0, -4, 1, 2), MPI_ERR_ARG, "distribution -4");
    EXPECT_ERROR(darray(0, 0, MPI_DISTRIBUTE_BLOCK, 4, 0), MPI_ERR_ARG, "0 processes");
}

static void check_handles(void)
{
    MPI_Datatype type = MPI_INT, null = MPI_DATATYPE_NULL, holder, stale;
    int values[4] = {};
    EXPECT_ERROR(MPI_Type_free(&type), MPI_ERR_TYPE, "MPI_INT is predefined");
    EXPECT_ERROR(MPI_Type_free(&null), MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
    EXPECT_ERROR(MPI_Type_commit(&null), MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
    EXPECT_ERROR(MPI_Type_commit(nullptr), MPI_ERR_ARG, "datatype");
    EXPECT_ERROR(MPI_Type_size(MPI_INT, nullptr), MPI_ERR_ARG, "size");
    EXPECT_ERROR(MPI_Type_set_name(MPI_INT, nullptr), MPI_ERR_ARG, "type_name");
    EXPECT_ERROR(MPI_Type_get_contents(MPI_INT, 4, 0, 0, values, nullptr, nullptr), MPI_ERR_TYPE,
                 "predefined");

    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    EXPECT_ERROR(MPI_Send(values, 1, type, 0, 0, WORLD), MPI_ERR_TYPE, "not committed");
    EXPECT_ERROR(MPI_Type_get_contents(type, 2, 0, 1, values, nullptr, &stale), MPI_ERR_ARG,
                 "max_integers");
    MPI_Type_contiguous_c(2, type, &holder);
    EXPECT_ERROR(MPI_Type_get_envelope(holder, values, values + 1, values + 2, values + 3),
                 MPI_ERR_TYPE, "large counts");
    stale = type;
    MPI_Type_free(&type);
    EXPECT_ERROR(MPI_Type_free(&stale), MPI_ERR_TYPE, "already been freed");
    MPI_Type_free(&holder);
}

static void check_packing(void)
{
    int values[] = {1, 2, 3}, packed[] = {-1, -1, -1}, position = 4;
    EXPECT_ERROR(MPI_Pack(values, 2, MPI_INT, packed, 11, &position, WORLD), MPI_ERR_TRUNCATE,
                 "8 bytes at position 4");
    EXPECT_ERROR(MPI_Unpack(packed, 11, &position, values, 2, MPI_INT, WORLD), MPI_ERR_TRUNCATE,
                 "buffer of 11");
    EXPECT_ERROR(MPI_Pack(values, 0, MPI_INT, packed, 3, &position, WORLD), MPI_ERR_ARG,
                 "position 4");
    EXPECT_ERROR(MPI_Pack(values, 1, MPI_INT, packed, 12, &(int){-1}, WORLD), MPI_ERR_ARG, "-1");
    EXPECT_ERROR(MPI_Pack(values, 1, MPI_INT, nullptr, 12, &position, WORLD), MPI_ERR_BUFFER,
                 "null");
    EXPECT_ERROR(MPI_Pack(nullptr, 1, MPI_INT, packed, 12, &position, WORLD), MPI_ERR_BUFFER,
                 "inbuf");
    EXPECT_ERROR(MPI_Unpack(packed, 12, &position, nullptr, 1, MPI_INT, WORLD), MPI_ERR_BUFFER,
                 "outbuf");
    EXPECT_ERROR(MPI_Pack(values, -1, MPI_INT, packed, 12, &position, WORLD), MPI_ERR_COUNT, "-1");
    EXPECT_ERROR(MPI_Pack(values, 1, MPI_INT, packed, 12, nullptr, WORLD), MPI_ERR_ARG, "position");
    EXPECT_ERROR(MPI_Pack_size(1, MPI_INT, MPI_COMM_NULL, &position), MPI_ERR_COMM, "comm");
    CHECK(position == 4 && is_ramp(values, 3, 1) && packed[1] == -1 && packed[2] == -1);
}

static void check_operators(void)
{
    MPI_Op op = MPI_SUM;
    MPI_Datatype mixed;
    int in[2] = {1, 1}, inout[2] = {5, 6};
    EXPECT_ERROR(MPI_Op_free(&op), MPI_ERR_OP, "MPI_SUM is predefined");
    EXPECT_ERROR(MPI_Op_free(&(MPI_Op){MPI_OP_NULL}), MPI_ERR_OP, "MPI_OP_NULL");
    EXPECT_ERROR(MPI_Op_create(nullptr, 1, &op), MPI_ERR_ARG, "user_fn");
    EXPECT_ERROR(MPI_Reduce_local(MPI_IN_PLACE, inout, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER,
                 "MPI_IN_PLACE");
    EXPECT_ERROR(MPI_Reduce_local(in, nullptr, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER, "inoutbuf");
    MPI_Type_create_struct(2, ones, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT},
                           &mixed);
    MPI_Type_commit(&mixed);
    EXPECT_ERROR(MPI_Reduce_local(in, inout, 1, mixed, MPI_SUM), MPI_ERR_OP, "mix");
    MPI_Type_free(&mixed);
    CHECK(op == MPI_SUM && is_ramp(inout, 2, 5));
}

int main(void)
{
    start(1);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    check_constructors();
    check_arrays();
    check_handles();
    check_packing();
    check_operators();
    return finish();
}
