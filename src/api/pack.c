/* Packing into a program's buffer. The packed form is the data alone, as it is in a message. */
#include "api/api.h"
#include "core/error.h"
#include "datatype/datatype.h"

#include <stdckdint.h>

/* Takes `bytes` at `*position` of a buffer of `size`, and moves the position past them. */
static int take_packed(const void *buffer, MPI_Count size, MPI_Count *position, size_t bytes,
                       struct weft_buffer *taken)
{
    if (*position < 0 || *position > size)
        return weft_error(MPI_ERR_ARG, "position %lld is outside a buffer of %lld bytes",
                          (long long)*position, (long long)size);
    if (bytes > (size_t)(size - *position))
        return weft_error(MPI_ERR_TRUNCATE, "%zu bytes at position %lld overrun a buffer of %lld",
                          bytes, (long long)*position, (long long)size);
    if (bytes > 0 && !buffer)
        return weft_error(MPI_ERR_BUFFER, "the packed buffer is a null pointer");
    *taken = (struct weft_buffer){weft_displace(buffer, *position), bytes, nullptr};
    *position += (MPI_Count)bytes;
    return MPI_SUCCESS;
}

int weft_api_pack(const void *inbuf, MPI_Count incount, struct weft_datatype *datatype,
                  void *outbuf, MPI_Count outsize, MPI_Count *position, struct weft_comm *)
{
    struct weft_buffer items = weft_datatype_buffer(datatype, inbuf, incount), packed;
    int error = take_packed(outbuf, outsize, position, items.bytes, &packed);
    if (!error)
        weft_buffer_copy(&packed, &items);
    return error;
}

int weft_api_unpack(const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf,
                    MPI_Count outcount, struct weft_datatype *datatype, struct weft_comm *)
{
    struct weft_buffer items = weft_datatype_buffer(datatype, outbuf, outcount), packed;
    int error = take_packed(inbuf, insize, position, items.bytes, &packed);
    if (!error)
        weft_buffer_copy(&items, &packed);
    return error;
}

int weft_api_pack_size(MPI_Count incount, struct weft_datatype *datatype, struct weft_comm *,
                       MPI_Count *size)
{
    if (ckd_mul(size, incount, datatype->size))
        *size = MPI_UNDEFINED;
    return MPI_SUCCESS;
}
