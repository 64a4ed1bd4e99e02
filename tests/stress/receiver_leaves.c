/* ranks: 2 */
/* also with: WEFT_SPREAD=always */
/* A rank completes more receives of synchronous sends than a link holds answers, while the sender
 * is away. It then waits outside MPI for the sender's signal. The sends must still complete. */
#include "check.h"
#include "mode.h"

#include <signal.h>
#include <unistd.h>

enum { MESSAGES = 20000 };

static void send_all(pid_t receiver)
{
    static MPI_Request requests[MESSAGES];
    static int values[MESSAGES];
    ramp(values, MESSAGES, 0);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Issend(&values[i], 1, MPI_INT, 0, 1, WORLD, &requests[i]);
    MPI_Send(nullptr, 0, MPI_INT, 0, 2, WORLD);
    sleep_ms(200);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    CHECK(kill(receiver, SIGUSR1) == 0);
}

static void receive_all(const sigset_t *signals)
{
    int value;
    MPI_Recv(nullptr, 0, MPI_INT, 1, 2, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Recv(&value, 1, MPI_INT, 1, 1, WORLD, MPI_STATUS_IGNORE);
        CHECK(value == i);
    }
    CHECK(sigwait(signals, &value) == 0);
}

int main(void)
{
    /* With no thread of Weft's, an answer that a network has no room for waits for a call. */
    if (progress_is("manual") && !transport_is("shm"))
        return SKIP;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    start(2);
    int receiver = getpid();
    MPI_Bcast(&receiver, 1, MPI_INT, 0, WORLD);
    if (rank == 0)
        receive_all(&signals);
    else
        send_all(receiver);
    return finish();
}
