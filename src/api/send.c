/* Sends in every mode: blocking, nonblocking and persistent. */
#include "api/api.h"
#include "datatype/datatype.h"
#include "p2p/persistent.h"
#include "p2p/transfer.h"

WEFT_INLINE int start_send(enum weft_mode mode, const void *buf, MPI_Count count,
                           struct weft_datatype *datatype, int dest, int tag,
                           struct weft_comm *comm, MPI_Request *request)
{
    struct weft_buffer buffer = weft_datatype_buffer(datatype, buf, count);
    return weft_p2p_start_pending(mode, comm, &buffer, dest, tag, request);
}

WEFT_INLINE int send_and_wait(enum weft_mode mode, const void *buf, MPI_Count count,
                              struct weft_datatype *datatype, int dest, int tag,
                              struct weft_comm *comm)
{
    struct weft_buffer buffer = weft_datatype_buffer(datatype, buf, count);
    MPI_Request request;
    int code = weft_p2p_start(mode, comm, &buffer, dest, tag, &request);
    if (code || request == WEFT_FINISHED_SEND)
        return code;
    return weft_plain_finish((struct weft_request *)request, MPI_STATUS_IGNORE);
}

static int prepare_send(enum weft_mode mode, const void *buf, MPI_Count count,
                        struct weft_datatype *datatype, int dest, int tag, struct weft_comm *comm,
                        MPI_Request *request)
{
    struct weft_buffer buffer = weft_datatype_buffer(datatype, buf, count);
    *request = weft_persistent_create(mode, comm, &buffer, dest, tag);
    return MPI_SUCCESS;
}

int weft_api_send(const void *buf, MPI_Count count, struct weft_datatype *datatype, int dest,
                  int tag, struct weft_comm *comm)
{
    return send_and_wait(WEFT_SEND, buf, count, datatype, dest, tag, comm);
}

int weft_api_ssend(const void *buf, MPI_Count count, struct weft_datatype *datatype, int dest,
                   int tag, struct weft_comm *comm)
{
    return send_and_wait(WEFT_SEND_SYNCHRONOUS, buf, count, datatype, dest, tag, comm);
}

int weft_api_bsend(const void *buf, MPI_Count count, struct weft_datatype *datatype, int dest,
                   int tag, struct weft_comm *comm)
{
    return send_and_wait(WEFT_SEND_BUFFERED, buf, count, datatype, dest, tag, comm);
}

int weft_api_isend(const void *buf, MPI_Count count, struct weft_datatype *datatype, int dest,
                   int tag, struct weft_comm *comm, MPI_Request *request)
{
    return start_send(WEFT_SEND, buf, count, datatype, dest, tag, comm, request);
}

int weft_api_issend(const void *buf, MPI_Count count, struct weft_datatype *datatype, int dest,
                    int tag, struct weft_comm *comm, MPI_Request *request)
{
    return start_send(WEFT_SEND_SYNCHRONOUS, buf, count, datatype, dest, tag, comm, request);
}

int weft_api_ibsend(const void *buf, MPI_Count count, struct weft_datatype *datatype, int dest,
                    int tag, struct weft_comm *comm, MPI_Request *request)
{
    return start_send(WEFT_SEND_BUFFERED, buf, count, datatype, dest, tag, comm, request);
}

int weft_api_send_init(const void *buf, MPI_Count count, struct weft_datatype *datatype, int dest,
                       int tag, struct weft_comm *comm, MPI_Request *request)
{
    return prepare_send(WEFT_SEND, buf, count, datatype, dest, tag, comm, request);
}

int weft_api_ssend_init(const void *buf, MPI_Count count, struct weft_datatype *datatype, int dest,
                        int tag, struct weft_comm *comm, MPI_Request *request)
{
    return prepare_send(WEFT_SEND_SYNCHRONOUS, buf, count, datatype, dest, tag, comm, request);
}

int weft_api_bsend_init(const void *buf, MPI_Count count, struct weft_datatype *datatype, int dest,
                        int tag, struct weft_comm *comm, MPI_Request *request)
{
    return prepare_send(WEFT_SEND_BUFFERED, buf, count, datatype, dest, tag, comm, request);
}
