/* ranks: 1 */
/* Every call with MPI_PROC_NULL completes at once, and moves nothing. */
#include "ring.h"

static bool is_from_nobody(const MPI_Status *status)
{
    return describes(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
}

static void expect_nobody(MPI_Request *request)
{
    MPI_Status status;
    int done;
    CHECK(*request != MPI_REQUEST_NULL);
    MPI_Test(request, &done, soiled(&status));
    CHECK(done && is_from_nobody(&status));
}

int main(void)
{
    start(1);
    int value = 7, flag;
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;

    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Issend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    CHECK(flag && nothing_waits(WORLD));

    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, WORLD, soiled(&status));
    CHECK(is_from_nobody(&status));
    MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, WORLD, &request);
    MPI_Cancel(&request);
    expect_nobody(&request);
    MPI_Isendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 3, MPI_PROC_NULL, 3, WORLD, &request);
    expect_nobody(&request);
    MPI_Recv_init(&value, 1, MPI_INT, MPI_PROC_NULL, 3, WORLD, &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        expect_nobody(&request);
    }
    MPI_Request_free(&request);

    MPI_Probe(MPI_PROC_NULL, 3, WORLD, soiled(&status));
    CHECK(is_from_nobody(&status));
    MPI_Iprobe(MPI_PROC_NULL, 3, WORLD, &flag, soiled(&status));
    CHECK(flag && is_from_nobody(&status));
    MPI_Mprobe(MPI_PROC_NULL, 3, WORLD, &message, soiled(&status));
    CHECK(message == MPI_MESSAGE_NO_PROC && is_from_nobody(&status));
    MPI_Mrecv(&value, 1, MPI_INT, &message, soiled(&status));
    CHECK(message == MPI_MESSAGE_NULL && is_from_nobody(&status));
    MPI_Improbe(MPI_PROC_NULL, 3, WORLD, &flag, &message, MPI_STATUS_IGNORE);
    CHECK(flag && message == MPI_MESSAGE_NO_PROC);
    MPI_Imrecv(&value, 1, MPI_INT, &message, &request);
    expect_nobody(&request);
    CHECK(value == 7);
    return finish();
}
