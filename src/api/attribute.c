/* Attributes of communicators, datatypes and windows. */
#include "api/api.h"
#include "core/comm.h"
#include "core/error_code.h"
#include "datatype/datatype.h"
#include "launch/job.h"
#include "rma/window.h"

#include <limits.h>

/* Where the value of a predefined attribute lies, or null if `keyval` is not one. Every
 * communicator has them. */
static const int *find_predefined(int keyval)
{
    static const int largest_tag = INT_MAX, any = MPI_ANY_SOURCE, none = MPI_PROC_NULL, zero = 0;
    switch (keyval) {
    case MPI_TAG_UB:
        return &largest_tag;
    case MPI_IO:
        return &any;
    case MPI_HOST:
        return &none;
    case MPI_WTIME_IS_GLOBAL:
        return &zero;
    case MPI_APPNUM:
        return &weft_job.program;
    case MPI_LASTUSEDCODE:
        return &weft_last_error_class;
    case MPI_UNIVERSE_SIZE:
        return &weft_job.size;
    default:
        return nullptr;
    }
}

int weft_api_comm_create_keyval(MPI_Comm_copy_attr_function *comm_copy_attr_fn,
                                MPI_Comm_delete_attr_function *comm_delete_attr_fn,
                                int *comm_keyval, void *extra_state)
{
    return weft_keyval_create(WEFT_KIND_COMM, (weft_attribute_copy_function *)comm_copy_attr_fn,
                              (weft_attribute_delete_function *)comm_delete_attr_fn, extra_state,
                              comm_keyval);
}

int weft_api_comm_free_keyval(int *comm_keyval)
{
    return weft_keyval_free(WEFT_KIND_COMM, comm_keyval);
}

int weft_api_comm_set_attr(struct weft_comm *comm, int comm_keyval, void *attribute_val)
{
    return weft_attribute_set(&comm->attributes, WEFT_KIND_COMM, weft_comm_handle(comm),
                              comm_keyval, attribute_val);
}

int weft_api_comm_get_attr(struct weft_comm *comm, int comm_keyval, void *attribute_val, int *flag)
{
    const int *predefined = find_predefined(comm_keyval);
    if (!predefined)
        return weft_attribute_get(&comm->attributes, WEFT_KIND_COMM, comm_keyval, attribute_val,
                                  flag);
    *(const int **)attribute_val = predefined;
    *flag = true;
    return MPI_SUCCESS;
}

int weft_api_comm_delete_attr(struct weft_comm *comm, int comm_keyval)
{
    return weft_attribute_delete(&comm->attributes, WEFT_KIND_COMM, weft_comm_handle(comm),
                                 comm_keyval);
}

int weft_api_type_create_keyval(MPI_Type_copy_attr_function *type_copy_attr_fn,
                                MPI_Type_delete_attr_function *type_delete_attr_fn,
                                int *type_keyval, void *extra_state)
{
    return weft_keyval_create(WEFT_KIND_DATATYPE, (weft_attribute_copy_function *)type_copy_attr_fn,
                              (weft_attribute_delete_function *)type_delete_attr_fn, extra_state,
                              type_keyval);
}

int weft_api_type_free_keyval(int *type_keyval)
{
    return weft_keyval_free(WEFT_KIND_DATATYPE, type_keyval);
}

int weft_api_type_set_attr(struct weft_datatype *datatype, int type_keyval, void *attribute_val)
{
    return weft_attribute_set(&datatype->attributes, WEFT_KIND_DATATYPE,
                              weft_datatype_handle(datatype), type_keyval, attribute_val);
}

int weft_api_type_get_attr(struct weft_datatype *datatype, int type_keyval, void *attribute_val,
                           int *flag)
{
    return weft_attribute_get(&datatype->attributes, WEFT_KIND_DATATYPE, type_keyval, attribute_val,
                              flag);
}

int weft_api_type_delete_attr(struct weft_datatype *datatype, int type_keyval)
{
    return weft_attribute_delete(&datatype->attributes, WEFT_KIND_DATATYPE,
                                 weft_datatype_handle(datatype), type_keyval);
}

int weft_api_win_create_keyval(MPI_Win_copy_attr_function *win_copy_attr_fn,
                               MPI_Win_delete_attr_function *win_delete_attr_fn, int *win_keyval,
                               void *extra_state)
{
    return weft_keyval_create(WEFT_KIND_WIN, (weft_attribute_copy_function *)win_copy_attr_fn,
                              (weft_attribute_delete_function *)win_delete_attr_fn, extra_state,
                              win_keyval);
}

int weft_api_win_free_keyval(int *win_keyval)
{
    return weft_keyval_free(WEFT_KIND_WIN, win_keyval);
}

int weft_api_win_set_attr(struct weft_win *win, int win_keyval, void *attribute_val)
{
    return weft_attribute_set(&win->comm->attributes, WEFT_KIND_WIN, win, win_keyval,
                              attribute_val);
}

int weft_api_win_get_attr(struct weft_win *win, int win_keyval, void *attribute_val, int *flag)
{
    static const int model = MPI_WIN_UNIFIED;
    const struct weft_win_target *own = &win->targets[win->rank];
    const void *value;
    switch (win_keyval) {
    case MPI_WIN_BASE:
        value = own->base;
        break;
    case MPI_WIN_SIZE:
        value = &own->bytes;
        break;
    case MPI_WIN_DISP_UNIT:
        value = &win->unit_attribute;
        break;
    case MPI_WIN_CREATE_FLAVOR:
        value = &win->flavor;
        break;
    case MPI_WIN_MODEL:
        value = &model;
        break;
    default:
        return weft_attribute_get(&win->comm->attributes, WEFT_KIND_WIN, win_keyval, attribute_val,
                                  flag);
    }
    *(const void **)attribute_val = value;
    *flag = true;
    return MPI_SUCCESS;
}

int weft_api_win_delete_attr(struct weft_win *win, int win_keyval)
{
    return weft_attribute_delete(&win->comm->attributes, WEFT_KIND_WIN, win, win_keyval);
}
