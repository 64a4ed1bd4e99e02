/* Receives, probes and matched probes. An MPI_Message is the address of the engine's message. */
#include "api/api.h"
#include "core/error.h"
#include "datatype/datatype.h"
#include "p2p/persistent.h"
#include "p2p/transfer.h"
#include "transports/net/hold.h"

int weft_api_recv(void *buf, MPI_Count count, struct weft_datatype *datatype, int source, int tag,
                  struct weft_comm *comm, MPI_Status *status)
{
    if (weft_unlikely(source == MPI_PROC_NULL))
        return weft_handle_report(WEFT_FINISHED_NULL_RECEIVE, status);
    struct weft_buffer buffer = weft_datatype_buffer(datatype, buf, count);
    struct weft_outcome outcome;
    if (weft_receive_at_once(comm->context, &buffer, source, tag, &outcome)) {
        weft_holds_release_own();
        weft_status_fill(status, &outcome);
        return MPI_SUCCESS;
    }
    return weft_plain_finish(weft_receive_start(comm->context, &buffer, source, tag), status);
}

int weft_api_irecv(void *buf, MPI_Count count, struct weft_datatype *datatype, int source, int tag,
                   struct weft_comm *comm, MPI_Request *request)
{
    struct weft_buffer buffer = weft_datatype_buffer(datatype, buf, count);
    return weft_p2p_start_pending(WEFT_RECEIVE, comm, &buffer, source, tag, request);
}

int weft_api_recv_init(void *buf, MPI_Count count, struct weft_datatype *datatype, int source,
                       int tag, struct weft_comm *comm, MPI_Request *request)
{
    struct weft_buffer buffer = weft_datatype_buffer(datatype, buf, count);
    *request = weft_persistent_create(WEFT_RECEIVE, comm, &buffer, source, tag);
    return MPI_SUCCESS;
}

/* ---- Probes ---- */

enum patience { TRY, WAIT };

/* Takes the message that it finds if `message` is not null. */
static int probe(enum patience patience, int source, int tag, struct weft_comm *comm, int *flag,
                 MPI_Message *message, MPI_Status *status)
{
    if (source == MPI_PROC_NULL) {
        if (message)
            *message = MPI_MESSAGE_NO_PROC;
        weft_status_fill_blank(status, MPI_PROC_NULL);
        *flag = true;
        return MPI_SUCCESS;
    }
    struct weft_outcome outcome = {};
    struct weft_message *taken = nullptr;
    bool found;
    if (patience == WAIT) {
        weft_probe_wait(comm->context, source, tag, &outcome, message ? &taken : nullptr);
        found = !outcome.fault;
    } else {
        found = weft_probe_try(comm->context, source, tag, &outcome, message ? &taken : nullptr);
    }
    *flag = found;
    if (message)
        *message = found ? (MPI_Message)taken : MPI_MESSAGE_NULL;
    if (found)
        weft_status_fill(status, &outcome);
    return found ? MPI_SUCCESS : weft_error_check_network(comm->id);
}

int weft_api_probe(int source, int tag, struct weft_comm *comm, MPI_Status *status)
{
    int flag;
    return probe(WAIT, source, tag, comm, &flag, nullptr, status);
}

int weft_api_iprobe(int source, int tag, struct weft_comm *comm, int *flag, MPI_Status *status)
{
    return probe(TRY, source, tag, comm, flag, nullptr, status);
}

int weft_api_mprobe(int source, int tag, struct weft_comm *comm, MPI_Message *message,
                    MPI_Status *status)
{
    int flag;
    return probe(WAIT, source, tag, comm, &flag, message, status);
}

int weft_api_improbe(int source, int tag, struct weft_comm *comm, int *flag, MPI_Message *message,
                     MPI_Status *status)
{
    return probe(TRY, source, tag, comm, flag, message, status);
}

/* ---- Receives of a message that a probe took ---- */

int weft_api_imrecv(void *buf, MPI_Count count, struct weft_datatype *datatype,
                    MPI_Message *message, MPI_Request *request)
{
    if (*message == MPI_MESSAGE_NO_PROC) {
        *request = WEFT_FINISHED_NULL_RECEIVE;
    } else if (*message == MPI_MESSAGE_NULL) {
        return weft_error(MPI_ERR_REQUEST, "message is MPI_MESSAGE_NULL");
    } else if (weft_handle_is_predefined(*message)) {
        return weft_error(MPI_ERR_REQUEST, "%#lx is not a message", (unsigned long)*message);
    } else {
        struct weft_buffer buffer = weft_datatype_buffer(datatype, buf, count);
        struct weft_request *receive =
            weft_message_receive((struct weft_message *)*message, &buffer);
        *request = weft_watch((MPI_Request)receive, &buffer, WEFT_WRITES, MPI_ANY_SOURCE);
    }
    *message = MPI_MESSAGE_NULL;
    return MPI_SUCCESS;
}

int weft_api_mrecv(void *buf, MPI_Count count, struct weft_datatype *datatype, MPI_Message *message,
                   MPI_Status *status)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int code = weft_api_imrecv(buf, count, datatype, message, &request);
    return code ? code : weft_handle_finish(&request, status);
}
