/* The buffers of buffered sends: the process's, and each communicator's own. */
#include "p2p/send_buffer.h"

#include "api/api.h"

int weft_api_comm_attach_buffer(struct weft_comm *comm, void *buffer, MPI_Count size)
{
    return weft_send_buffer_attach(comm, buffer, size);
}

int weft_api_comm_detach_buffer(struct weft_comm *comm, void *buffer_addr, MPI_Count *size)
{
    struct weft_buffer detached = weft_send_buffer_detach(comm);
    *(void **)buffer_addr = detached.base;
    *size = (MPI_Count)detached.bytes;
    return weft_send_buffer_check(comm);
}

int weft_api_comm_flush_buffer(struct weft_comm *comm)
{
    weft_send_buffer_flush(comm);
    return weft_send_buffer_check(comm);
}

int weft_api_comm_iflush_buffer(struct weft_comm *comm, MPI_Request *request)
{
    *request = weft_send_buffer_start_flush(comm);
    return MPI_SUCCESS;
}

int weft_api_buffer_attach(void *buffer, MPI_Count size)
{
    return weft_api_comm_attach_buffer(nullptr, buffer, size);
}

int weft_api_buffer_detach(void *buffer_addr, MPI_Count *size)
{
    return weft_api_comm_detach_buffer(nullptr, buffer_addr, size);
}

int weft_api_buffer_flush(void)
{
    return weft_api_comm_flush_buffer(nullptr);
}

int weft_api_buffer_iflush(MPI_Request *request)
{
    return weft_api_comm_iflush_buffer(nullptr, request);
}
