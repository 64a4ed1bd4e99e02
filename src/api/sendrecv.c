/* A send and a receive in one call. */
#include "api/api.h"
#include "datatype/datatype.h"
#include "p2p/exchange.h"
#include "p2p/handle.h"

int weft_api_isendrecv(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                       int dest, int sendtag, void *recvbuf, MPI_Count recvcount,
                       struct weft_datatype *recvtype, int source, int recvtag,
                       struct weft_comm *comm, MPI_Request *request)
{
    struct weft_exchange_side out = {weft_datatype_buffer(sendtype, sendbuf, sendcount), dest,
                                     sendtag};
    struct weft_exchange_side in = {weft_datatype_buffer(recvtype, recvbuf, recvcount), source,
                                    recvtag};
    *request = weft_exchange_start(comm, &out, &in);
    return MPI_SUCCESS;
}

int weft_api_sendrecv(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                      int dest, int sendtag, void *recvbuf, MPI_Count recvcount,
                      struct weft_datatype *recvtype, int source, int recvtag,
                      struct weft_comm *comm, MPI_Status *status)
{
    MPI_Request request;
    int code = weft_api_isendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount,
                                  recvtype, source, recvtag, comm, &request);
    return code ? code : weft_handle_finish(&request, status);
}

int weft_api_isendrecv_replace(void *buf, MPI_Count count, struct weft_datatype *datatype, int dest,
                               int sendtag, int source, int recvtag, struct weft_comm *comm,
                               MPI_Request *request)
{
    struct weft_buffer buffer = weft_datatype_buffer(datatype, buf, count);
    struct weft_exchange_side out = {buffer, dest, sendtag};
    struct weft_exchange_side in = {buffer, source, recvtag};
    return weft_exchange_start_replacing(comm, &out, &in, request);
}

int weft_api_sendrecv_replace(void *buf, MPI_Count count, struct weft_datatype *datatype, int dest,
                              int sendtag, int source, int recvtag, struct weft_comm *comm,
                              MPI_Status *status)
{
    MPI_Request request;
    int code = weft_api_isendrecv_replace(buf, count, datatype, dest, sendtag, source, recvtag,
                                          comm, &request);
    return code ? code : weft_handle_finish(&request, status);
}
