/* What the ABI reports of itself, and handles as integers. */
#include "api/api.h"
#include "core/handle_number.h"
#include "core/info.h"
#include "datatype/datatype.h"

#include <endian.h>
#include <string.h>

int weft_api_abi_get_version(int *abi_major, int *abi_minor)
{
    *abi_major = MPI_ABI_VERSION;
    *abi_minor = MPI_ABI_SUBVERSION;
    return MPI_SUCCESS;
}

int weft_api_abi_get_info(MPI_Info *info)
{
    struct weft_info *object = weft_info_create();
    weft_info_set_number(object, "mpi_aint_size", sizeof(MPI_Aint));
    weft_info_set_number(object, "mpi_count_size", sizeof(MPI_Count));
    weft_info_set_number(object, "mpi_offset_size", sizeof(MPI_Offset));
    *info = weft_info_handle(object);
    return MPI_SUCCESS;
}

/* ---- Fortran. Its datatypes are built in, as gfortran has them by default. ---- */

struct fortran_key {
    const char *key;
    MPI_Datatype type;
};

static const struct fortran_key size_keys[] = {
    {"mpi_logical_size", MPI_LOGICAL},
    {"mpi_integer_size", MPI_INTEGER},
    {"mpi_real_size", MPI_REAL},
    {"mpi_double_precision_size", MPI_DOUBLE_PRECISION},
};

static const struct fortran_key support_keys[] = {
    {"mpi_logical1_supported", MPI_LOGICAL1},
    {"mpi_logical2_supported", MPI_LOGICAL2},
    {"mpi_logical4_supported", MPI_LOGICAL4},
    {"mpi_logical8_supported", MPI_LOGICAL8},
    {"mpi_logical16_supported", MPI_LOGICAL16},
    {"mpi_integer1_supported", MPI_INTEGER1},
    {"mpi_integer2_supported", MPI_INTEGER2},
    {"mpi_integer4_supported", MPI_INTEGER4},
    {"mpi_integer8_supported", MPI_INTEGER8},
    {"mpi_integer16_supported", MPI_INTEGER16},
    {"mpi_real2_supported", MPI_REAL2},
    {"mpi_real4_supported", MPI_REAL4},
    {"mpi_real8_supported", MPI_REAL8},
    {"mpi_real16_supported", MPI_REAL16},
    {"mpi_complex4_supported", MPI_COMPLEX4},
    {"mpi_complex8_supported", MPI_COMPLEX8},
    {"mpi_complex16_supported", MPI_COMPLEX16},
    {"mpi_complex32_supported", MPI_COMPLEX32},
    {"mpi_double_complex_supported", MPI_DOUBLE_COMPLEX},
};

static MPI_Count size_or_zero(MPI_Datatype handle)
{
    const struct weft_datatype *type = weft_datatype_from_handle(handle);
    return type ? type->size : 0;
}

int weft_api_abi_get_fortran_info(MPI_Info *info)
{
    struct weft_info *object = weft_info_create();
    for (size_t i = 0; i < weft_length_of(size_keys); i++)
        weft_info_set_number(object, size_keys[i].key, size_or_zero(size_keys[i].type));
    for (size_t i = 0; i < weft_length_of(support_keys); i++)
        weft_info_set_flag(object, support_keys[i].key, size_or_zero(support_keys[i].type) > 0);
    *info = weft_info_handle(object);
    return MPI_SUCCESS;
}

int weft_api_abi_set_fortran_info(struct weft_info *)
{
    return weft_error(MPI_ERR_ABI, "Fortran's types are already set; see MPI_Abi_get_fortran_info");
}

int weft_api_abi_get_fortran_booleans(int logical_size, void *logical_true, void *logical_false,
                                      int *is_set)
{
    if (logical_size < 1 || logical_size > 16 || (logical_size & (logical_size - 1)))
        return weft_error(MPI_ERR_ARG, "logical_size %d is not 1, 2, 4, 8 or 16", logical_size);
    memset(logical_false, 0, (size_t)logical_size);
    memset(logical_true, 0, (size_t)logical_size);
    ((char *)logical_true)[BYTE_ORDER == LITTLE_ENDIAN ? 0 : logical_size - 1] = 1;
    *is_set = true;
    return MPI_SUCCESS;
}

int weft_api_abi_set_fortran_booleans(int, void *, void *)
{
    return weft_error(MPI_ERR_ABI, "Fortran's true and false are already set, to 1 and 0");
}

/* ---- Handles as integers ---- */

#define DEFINE_CONVERSIONS(kind, type, parameter)                                                  \
    int weft_api_##kind##_toint(type parameter)                                                    \
    {                                                                                              \
        return weft_handle_to_number(parameter);                                                   \
    }                                                                                              \
    type weft_api_##kind##_fromint(int parameter)                                                  \
    {                                                                                              \
        return weft_handle_from_number(parameter);                                                 \
    }

DEFINE_CONVERSIONS(comm, MPI_Comm, comm)
DEFINE_CONVERSIONS(errhandler, MPI_Errhandler, errhandler)
DEFINE_CONVERSIONS(file, MPI_File, file)
DEFINE_CONVERSIONS(group, MPI_Group, group)
DEFINE_CONVERSIONS(info, MPI_Info, info)
DEFINE_CONVERSIONS(message, MPI_Message, message)
DEFINE_CONVERSIONS(op, MPI_Op, op)
DEFINE_CONVERSIONS(request, MPI_Request, request)
DEFINE_CONVERSIONS(session, MPI_Session, session)
DEFINE_CONVERSIONS(type, MPI_Datatype, datatype)
DEFINE_CONVERSIONS(win, MPI_Win, win)
