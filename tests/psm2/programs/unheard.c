/* All other ranks send to rank 0, more than the library can hold, while it stays out of MPI. It
 * comes back only when all their nonblocking calls have returned, so one that waited would hang. */
#include "../../support/programs/failing.h"

enum { MESSAGES = 3000, LONG_INTS = 2040, EVERY = 100 };

static int length_of(int number)
{
    return number % EVERY == EVERY - 1 ? LARGE / 8 : rank % 2 ? 8 : LONG_INTS;
}

static void send_all(void)
{
    static MPI_Request requests[MESSAGES];
    int *values = ramp(ints(LARGE), LARGE, 0), done;
    await("away", 0);
    for (int number = 0; number < MESSAGES; number++) {
        MPI_Isend(values + number, length_of(number), MPI_INT, 0, 0, WORLD, &requests[number]);
        MPI_Request_get_status(requests[number], &done, MPI_STATUS_IGNORE);
    }
    CHECK(!done);
    announce("sent");
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    free(values);
}

static void receive_all(void)
{
    int *values = ints(LARGE);
    announce("away");
    for (int sender = 1; sender < size; sender++)
        await("sent", sender);
    for (int sender = 1; sender < size; sender++)
        for (int number = 0; number < MESSAGES; number++) {
            MPI_Status status;
            MPI_Recv(values, LARGE, MPI_INT, sender, 0, WORLD, &status);
            CHECK(int_count(&status) > 0 && is_ramp(values, int_count(&status), number));
        }
    free(values);
}

int main(void)
{
    start(ANY_SIZE);
    if (rank == 0)
        receive_all();
    else
        send_all();
    return finish();
}
