/* ranks: 1 */
/* Beyond the standard: a program that tests only now and then sees a message that has come within
 * a few calls, on any communicator, and meanwhile serves its other operations. */
#include "ring.h"

enum { COMMS = 8, MOST_CALLS = 5 };

static MPI_Comm comms[COMMS];
static MPI_Request requests[COMMS];

static void any_of_many(void)
{
    for (int i = 0; i < COMMS; i++)
        MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, comms[i], &requests[i]);
    for (int i = COMMS - 1; i >= 0; i--) {
        int index = -1, done = 0;
        MPI_Send(nullptr, 0, MPI_INT, 0, 0, comms[i]);
        for (int calls = 0; calls < MOST_CALLS && !done; calls++) {
            if (i % 2)
                MPI_Testany(COMMS, requests, &index, &done, MPI_STATUS_IGNORE);
            else
                MPI_Testsome(COMMS, requests, &done, &index, MPI_STATUSES_IGNORE);
        }
        CHECK(done == 1 && index == i);
    }
}

static bool test_seldom(MPI_Request *request)
{
    int done = false;
    for (int calls = 0; calls < MOST_CALLS && !done; calls++) {
        sleep_ms(2);
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    }
    return done;
}

/* Testing for something that never comes is enough to fill a receive on another communicator. */
static void one_for_another(MPI_Comm tested, MPI_Comm other)
{
    MPI_Request never, receive;
    int value = 0, sent = 42;
    MPI_Irecv(nullptr, 0, MPI_INT, 0, 1, tested, &never);
    MPI_Irecv(&value, 1, MPI_INT, 0, 1, other, &receive);
    MPI_Send(&sent, 1, MPI_INT, 0, 1, other);
    CHECK(!test_seldom(&never));
    CHECK(!native || value == sent); /* a sanitizer may object to the early look */
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Send(nullptr, 0, MPI_INT, 0, 1, tested);
    CHECK(test_seldom(&never));
}

int main(void)
{
    start(1);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    any_of_many();
    for (int i = 1; i < COMMS; i++)
        one_for_another(comms[i - 1], comms[i]);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_free(&comms[i]);
    return finish();
}
