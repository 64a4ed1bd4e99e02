/* ranks: 2 */
/* also with: WEFT_SPREAD=always */
/* 200 MiB of small blocking sends reach, in order, a receiver that first sleeps; then again one
 * that first polls for something else. Beyond the standard: the sender is held back, so that
 * neither rank's memory grows by 64 MiB. */
#include "check.h"

enum { DATA, NEVER, MESSAGES = 200000, N = 256 };

static int delay_ms(void)
{
    return full ? 1000 : 300;
}

/* The delay is in CPU time, so that a busy machine does not hide the growth. */
static void poll_elsewhere(void)
{
    double end = seconds(CLOCK_THREAD_CPUTIME_ID) + delay_ms() / 1e3, limit = now() + 8;
    int unused, done;
    MPI_Request req;
    MPI_Irecv(&unused, 1, MPI_INT, 0, NEVER, WORLD, &req);
    while (seconds(CLOCK_THREAD_CPUTIME_ID) < end && now() < limit) {
        MPI_Test(&req, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
    }
    MPI_Cancel(&req);
    MPI_Wait(&req, MPI_STATUS_IGNORE);
}

static void flood(int polling)
{
    int buf[N], messages = emulated ? scaled(MESSAGES) : MESSAGES;
    MPI_Barrier(WORLD);
    if (rank == 0) {
        for (int i = 0; i < messages; i++)
            MPI_Send(ramp(buf, N, i), N, MPI_INT, 1, DATA, WORLD);
        return;
    }
    if (polling)
        poll_elsewhere();
    else
        sleep_ms(delay_ms());
    for (int i = 0; i < messages; i++) {
        MPI_Recv(buf, N, MPI_INT, 0, DATA, WORLD, MPI_STATUS_IGNORE);
        CHECK(is_ramp(buf, N, i));
    }
}

int main(void)
{
    start(2);
    double before = peak_mib();
    for (int polling = 0; polling < 2; polling++) {
        flood(polling);
        double growth = peak_mib() - before;
        DEMAND(growth < 64, "grew %.0f MiB, receiver %s", growth, polling ? "polling" : "asleep");
    }
    return finish();
}
