/* Starting one send or receive, for the blocking, nonblocking and persistent calls alike. */
#pragma once

#include "core/comm.h"
#include "p2p/handle.h"
#include "p2p/send_buffer.h"
#include "p2p/watch.h"

/* A ready send is a standard one. */
enum weft_mode { WEFT_SEND, WEFT_SEND_SYNCHRONOUS, WEFT_SEND_BUFFERED, WEFT_RECEIVE };

WEFT_INLINE MPI_Request weft_send_handle(struct weft_request *request)
{
    return request ? (MPI_Request)request : WEFT_FINISHED_SEND;
}

WEFT_INLINE MPI_Request weft_p2p_send(struct weft_comm *comm, const struct weft_buffer *buffer,
                                      int destination, int tag)
{
    if (weft_unlikely(destination == MPI_PROC_NULL))
        return WEFT_FINISHED_SEND;
    return weft_send_handle(weft_send_start(comm->context, buffer, destination, tag));
}

WEFT_INLINE MPI_Request weft_p2p_receive(struct weft_comm *comm, const struct weft_buffer *buffer,
                                         int source, int tag)
{
    if (weft_unlikely(source == MPI_PROC_NULL))
        return WEFT_FINISHED_NULL_RECEIVE;
    return (MPI_Request)weft_receive_start(comm->context, buffer, source, tag);
}

/* Only a buffered send can fail, and then it leaves `*handle` alone. */
WEFT_INLINE int weft_p2p_start(enum weft_mode mode, struct weft_comm *comm,
                               const struct weft_buffer *buffer, int peer, int tag,
                               MPI_Request *handle)
{
    if (mode == WEFT_RECEIVE) {
        *handle = weft_p2p_receive(comm, buffer, peer, tag);
    } else if (mode == WEFT_SEND || peer == MPI_PROC_NULL) {
        *handle = weft_p2p_send(comm, buffer, peer, tag);
    } else if (mode == WEFT_SEND_SYNCHRONOUS) {
        *handle = (MPI_Request)weft_send_start_synchronous(comm->context, buffer, peer, tag);
    } else {
        int code = weft_send_buffered(comm, buffer, peer, tag);
        if (code)
            return code;
        *handle = WEFT_FINISHED_SEND;
    }
    return MPI_SUCCESS;
}

/* Likewise, for a request that the program gets. */
WEFT_INLINE int weft_p2p_start_pending(enum weft_mode mode, struct weft_comm *comm,
                                       const struct weft_buffer *buffer, int peer, int tag,
                                       MPI_Request *handle)
{
    int code = weft_p2p_start(mode, comm, buffer, peer, tag, handle);
    if (!code)
        *handle =
            weft_watch(*handle, buffer, mode == WEFT_RECEIVE ? WEFT_WRITES : WEFT_READS, peer);
    return code;
}
