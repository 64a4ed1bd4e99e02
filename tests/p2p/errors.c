/* ranks: 2 */
/* A bad argument gives its error class, and a message with the call, the rank and the cause. */
#include "ring.h"

static bool says(int code, int class, const char *call, const char *cause)
{
    char text[MPI_MAX_ERROR_STRING], where[20];
    int length;
    MPI_Error_string(code, text, &length);
    snprintf(where, sizeof where, "rank %d", rank);
    if (class_of(code) == class && strstr(text, call) && strstr(text, where) && strstr(text, cause))
        return true;
    fprintf(stderr, "the message is: %s\n", text);
    return false;
}

#define REFUSES(class, cause, call, ...) CHECK(says(call(__VA_ARGS__), class, #call, cause))

static int data[4], flag;
static MPI_Request request;
static MPI_Status status;

static void transfers(void)
{
    MPI_Datatype loose;
    MPI_Type_contiguous(2, MPI_INT, &loose);
    REFUSES(MPI_ERR_RANK, "dest 2", MPI_Send, data, 1, MPI_INT, 2, 0, WORLD);
    REFUSES(MPI_ERR_RANK, "dest", MPI_Ssend, data, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD);
    REFUSES(MPI_ERR_TAG, "tag", MPI_Isend, data, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &request);
    REFUSES(MPI_ERR_COUNT, "-4", MPI_Rsend, data, -4, MPI_INT, 0, 0, WORLD);
    REFUSES(MPI_ERR_COUNT, "overflows", MPI_Send_c, data, INT64_MAX, MPI_INT, 0, 0, WORLD);
    REFUSES(MPI_ERR_BUFFER, "NULL", MPI_Send_init, nullptr, 1, MPI_INT, 0, 0, WORLD, &request);
    REFUSES(MPI_ERR_BUFFER, "no buffer", MPI_Bsend, data, 1, MPI_INT, 0, 0, WORLD);
    REFUSES(MPI_ERR_TYPE, "commit", MPI_Recv, data, 1, loose, 0, 0, WORLD, &status);
    REFUSES(MPI_ERR_TYPE, "MPI_DATATYPE_NULL", MPI_Send, data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD);
    REFUSES(MPI_ERR_COMM, "MPI_COMM_NULL", MPI_Probe, 0, 0, MPI_COMM_NULL, &status);
    REFUSES(MPI_ERR_RANK, "source -77", MPI_Iprobe, -77, 0, WORLD, &flag, &status);
    REFUSES(MPI_ERR_TAG, "-77", MPI_Irecv, data, 1, MPI_INT, 0, -77, WORLD, &request);
    REFUSES(MPI_ERR_ARG, "request", MPI_Irecv, data, 1, MPI_INT, 0, 0, WORLD, nullptr);
    REFUSES(MPI_ERR_TAG, "sendtag", MPI_Sendrecv_replace, data, 1, MPI_INT, 0, MPI_ANY_TAG, 0, 0,
            WORLD, &status);
    REFUSES(MPI_ERR_TRUNCATE, "has 12 bytes, but the receive buffer holds 4", MPI_Sendrecv, data, 3,
            MPI_INT, next, 0, &data[3], 1, MPI_INT, previous, 0, WORLD, &status);
    MPI_Type_free(&loose);

    MPI_Message message = MPI_MESSAGE_NULL;
    REFUSES(MPI_ERR_REQUEST, "MPI_MESSAGE_NULL", MPI_Mrecv, data, 1, MPI_INT, &message, &status);
    REFUSES(MPI_ERR_ARG, "status", MPI_Get_count, MPI_STATUS_IGNORE, MPI_INT, &flag);
}

static void requests(void)
{
    request = MPI_REQUEST_NULL;
    REFUSES(MPI_ERR_REQUEST, "MPI_REQUEST_NULL", MPI_Start, &request);
    REFUSES(MPI_ERR_REQUEST, "MPI_REQUEST_NULL", MPI_Cancel, &request);
    REFUSES(MPI_ERR_REQUEST, "MPI_REQUEST_NULL", MPI_Request_free, &request);
    REFUSES(MPI_ERR_COUNT, "-1", MPI_Waitall, -1, &request, &status);
    REFUSES(MPI_ERR_ARG, "array_of_requests", MPI_Testall, 1, nullptr, &flag, &status);

    /* A request that was zeroed, and never set. */
    MPI_Request unset[2] = {MPI_REQUEST_NULL};
    int indices[2];
    REFUSES(MPI_ERR_REQUEST, "not a request", MPI_Wait, &unset[1], &status);
    REFUSES(MPI_ERR_REQUEST, "not a request", MPI_Test, &unset[1], &flag, &status);
    REFUSES(MPI_ERR_REQUEST, "index 1", MPI_Waitall, 2, unset, MPI_STATUSES_IGNORE);
    REFUSES(MPI_ERR_REQUEST, "index 1", MPI_Waitany, 2, unset, indices, &status);
    REFUSES(MPI_ERR_REQUEST, "index 1", MPI_Testall, 2, unset, &flag, MPI_STATUSES_IGNORE);
    REFUSES(MPI_ERR_REQUEST, "index 1", MPI_Testsome, 2, unset, &flag, indices,
            MPI_STATUSES_IGNORE);

    MPI_Irecv(data, 1, MPI_INT, 0, 1, WORLD, &request);
    REFUSES(MPI_ERR_REQUEST, "not persistent", MPI_Startall, 1, &request);
    REFUSES(MPI_ERR_REQUEST, "not a generalized", MPI_Grequest_complete, request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);

    MPI_Recv_init(data, 1, MPI_INT, 0, 1, WORLD, &request);
    MPI_Start(&request);
    REFUSES(MPI_ERR_REQUEST, "already active", MPI_Start, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Request_free(&request);
}

int main(void)
{
    start_ring();
    let_errors_return();
    transfers();
    requests();
    MPI_Barrier(WORLD);
    CHECK(nothing_waits(WORLD));
    return finish();
}
