/* Reading and writing the fields of a status. */
#include "p2p/status.h"

#include "api/api.h"
#include "core/error.h"
#include "datatype/datatype.h"

int weft_api_get_count(const MPI_Status *status, struct weft_datatype *datatype, MPI_Count *count)
{
    MPI_Count bytes = weft_status_bytes(status);
    if (datatype->size == 0)
        *count = bytes == 0 ? 0 : MPI_UNDEFINED;
    else
        *count = bytes % datatype->size == 0 ? bytes / datatype->size : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int weft_api_get_elements(const MPI_Status *status, struct weft_datatype *datatype,
                          MPI_Count *count)
{
    *count = weft_datatype_elements_in(datatype, weft_status_bytes(status));
    return MPI_SUCCESS;
}

int weft_api_status_set_elements(MPI_Status *status, struct weft_datatype *datatype,
                                 MPI_Count count)
{
    MPI_Count bytes = count == 0 ? 0 : weft_datatype_bytes_of_elements(datatype, count);
    if (bytes == MPI_UNDEFINED)
        return weft_error(MPI_ERR_COUNT, "no message of this datatype has %lld elements",
                          (long long)count);
    weft_status_set_bytes(status, bytes);
    return MPI_SUCCESS;
}

int weft_api_test_cancelled(const MPI_Status *status, int *flag)
{
    *flag = status->MPI_internal[WEFT_STATUS_CANCELLED] != 0;
    return MPI_SUCCESS;
}

int weft_api_status_set_cancelled(MPI_Status *status, int flag)
{
    status->MPI_internal[WEFT_STATUS_CANCELLED] = flag != 0;
    return MPI_SUCCESS;
}

int weft_api_status_get_source(const MPI_Status *status, int *source)
{
    *source = status->MPI_SOURCE;
    return MPI_SUCCESS;
}

int weft_api_status_set_source(MPI_Status *status, int source)
{
    status->MPI_SOURCE = source;
    return MPI_SUCCESS;
}

int weft_api_status_get_tag(const MPI_Status *status, int *tag)
{
    *tag = status->MPI_TAG;
    return MPI_SUCCESS;
}

int weft_api_status_set_tag(MPI_Status *status, int tag)
{
    status->MPI_TAG = tag;
    return MPI_SUCCESS;
}

int weft_api_status_get_error(const MPI_Status *status, int *error)
{
    *error = status->MPI_ERROR;
    return MPI_SUCCESS;
}

int weft_api_status_set_error(MPI_Status *status, int error)
{
    status->MPI_ERROR = error;
    return MPI_SUCCESS;
}
