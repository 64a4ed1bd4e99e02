/* ranks: 2 */
/* A program may replace any MPI_ function, and then sees its own calls and none of the library's.
 */
#include "support/check.h"

static int calls;

#define WRAP(name, parameters, arguments)                                                          \
    int name parameters                                                                            \
    {                                                                                              \
        calls++;                                                                                   \
        return P##name arguments;                                                                  \
    }

WRAP(MPI_Init, (int *argc, char ***argv), (argc, argv))
WRAP(MPI_Barrier, (MPI_Comm comm), (comm))
WRAP(MPI_Bcast, (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm),
     (buffer, count, datatype, root, comm))
WRAP(MPI_Bcast_c, (void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm),
     (buffer, count, datatype, root, comm))
WRAP(MPI_Wait, (MPI_Request * request, MPI_Status *status), (request, status))

int main(void)
{
    start(2);
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Request request;
    MPI_Ssend_init(nullptr, 0, MPI_INT, 1 - rank, 0, comm, &request);
    MPI_Start(&request);
    MPI_Recv(nullptr, 0, MPI_INT, 1 - rank, 0, comm, MPI_STATUS_IGNORE);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    MPI_Request_free(&request);
    CHECK(MPI_Pcontrol(2, "ignored") == MPI_SUCCESS && calls == 0);

    int value = rank;
    MPI_Bcast(&value, 1, MPI_INT, 1, comm);
    CHECK(value == 1 && calls == 1);
    value = rank;
    PMPI_Bcast(&value, 1, MPI_INT, 0, comm);
    CHECK(value == 0 && calls == 1);

    MPI_Comm_free(&comm);
    int status = finish();
    CHECK(calls == 1);
    return status;
}
