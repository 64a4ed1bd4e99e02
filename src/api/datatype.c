/* Committing, freeing and asking about datatypes. */
#include "datatype/datatype.h"

#include "api/api.h"
#include "api/check.h"
#include "core/error.h"

int weft_api_type_commit(MPI_Datatype *datatype)
{
    struct weft_datatype *type;
    int error = weft_check_datatype("datatype", *datatype, &type);
    /* Other threads may be using a type that is already committed. */
    if (!error && !type->committed)
        type->committed = true;
    return error;
}

int weft_api_type_free(MPI_Datatype *datatype)
{
    struct weft_datatype *type;
    int error = weft_check_datatype("datatype", *datatype, &type);
    if (error)
        return error;
    if (weft_datatype_predefined(type)) {
        char name[MPI_MAX_OBJECT_NAME];
        weft_datatype_get_name(type, name);
        return weft_error(MPI_ERR_TYPE, "%s is predefined and cannot be freed", name);
    }
    if (type->freed)
        return weft_error(MPI_ERR_TYPE, "datatype %p has already been freed", (void *)type);
    error = weft_attributes_delete_all(&type->attributes, type->handle);
    if (error)
        return error;
    type->freed = true;
    weft_datatype_release(type);
    *datatype = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

int weft_api_type_size(struct weft_datatype *datatype, MPI_Count *size)
{
    *size = datatype->size;
    return MPI_SUCCESS;
}

int weft_api_type_get_extent(struct weft_datatype *datatype, MPI_Count *lb, MPI_Count *extent)
{
    *lb = datatype->lb;
    *extent = datatype->extent;
    return MPI_SUCCESS;
}

int weft_api_type_get_true_extent(struct weft_datatype *datatype, MPI_Count *true_lb,
                                  MPI_Count *true_extent)
{
    *true_lb = datatype->true_lb;
    *true_extent = datatype->true_extent;
    return MPI_SUCCESS;
}

int weft_api_type_get_name(struct weft_datatype *datatype, char *type_name, int *resultlen)
{
    *resultlen = weft_datatype_get_name(datatype, type_name);
    return MPI_SUCCESS;
}

int weft_api_type_set_name(struct weft_datatype *datatype, const char *type_name)
{
    weft_datatype_set_name(datatype, type_name);
    return MPI_SUCCESS;
}

int weft_api_type_match_size(int typeclass, int size, MPI_Datatype *datatype)
{
    static const struct {
        int typeclass;
        MPI_Datatype members[5];
    } classes[] = {
        {MPI_TYPECLASS_INTEGER,
         {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16}},
        {MPIX_TYPECLASS_LOGICAL,
         {MPI_LOGICAL1, MPI_LOGICAL2, MPI_LOGICAL4, MPI_LOGICAL8, MPI_LOGICAL16}},
        {MPI_TYPECLASS_REAL, {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16}},
        {MPI_TYPECLASS_COMPLEX, {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32}},
    };
    for (size_t i = 0; i < weft_length_of(classes); i++) {
        if (classes[i].typeclass != typeclass)
            continue;
        for (size_t j = 0; j < weft_length_of(classes[i].members); j++) {
            const struct weft_datatype *type = weft_datatype_from_handle(classes[i].members[j]);
            if (type && type->size == size) {
                *datatype = type->handle;
                return MPI_SUCCESS;
            }
        }
        return weft_error(MPI_ERR_ARG, "typeclass %d has no type of size %d", typeclass, size);
    }
    return weft_error(MPI_ERR_ARG, "typeclass %d is not an MPI_TYPECLASS_ constant", typeclass);
}

int weft_api_get_address(const void *location, MPI_Aint *address)
{
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}
