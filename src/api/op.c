/* Reduction operators, and their use within one process. */
#include "op/op.h"

#include "api/api.h"
#include "api/check.h"
#include "core/error.h"
#include "datatype/predefined.h"

int weft_api_op_create(MPI_User_function *user_fn, int commute, MPI_Op *op)
{
    *op = weft_op_handle(weft_op_create(user_fn, nullptr, commute != 0));
    return MPI_SUCCESS;
}

int weft_api_op_create_c(MPI_User_function_c *user_fn, int commute, MPI_Op *op)
{
    *op = weft_op_handle(weft_op_create(nullptr, user_fn, commute != 0));
    return MPI_SUCCESS;
}

int weft_api_op_free(MPI_Op *op)
{
    struct weft_op *object;
    int error = weft_check_op("op", *op, &object);
    if (error)
        return error;
    if (weft_op_predefined(object))
        return weft_error(MPI_ERR_OP, "%s is predefined and cannot be freed", object->name);
    weft_op_release(object);
    *op = MPI_OP_NULL;
    return MPI_SUCCESS;
}

int weft_api_op_commutative(struct weft_op *op, int *commute)
{
    *commute = op->commutative;
    return MPI_SUCCESS;
}

int weft_api_reduce_local(const void *inbuf, void *inoutbuf, MPI_Count count,
                          struct weft_datatype *datatype, struct weft_op *op)
{
    int error = weft_op_check(op, datatype);
    if (!error)
        weft_op_combine(op, datatype, inbuf, inoutbuf, inoutbuf, count);
    return error;
}

int weft_api_type_get_value_index(struct weft_datatype *value_type,
                                  struct weft_datatype *index_type, MPI_Datatype *pair_type)
{
    *pair_type = weft_datatype_pair_of(value_type->handle, index_type->handle);
    return MPI_SUCCESS;
}
