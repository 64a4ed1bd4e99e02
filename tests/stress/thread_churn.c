/* ranks: 2 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter */
/* Thousands of short-lived threads each exchange a few messages and exit. Beyond the standard:
 * resident memory grows by less than 400 bytes a thread. A leak would show in every stretch of the
 * run, whereas the links that spreading adds, whenever it comes, show in two at most. */
#include "check.h"

#include <math.h>

enum { STRETCHES = 4, THREADS = 1300, MESSAGES = 3, MEDIUM = 2000 };
static int serial;

static void visitor(int id)
{
    int out[MEDIUM], in[MEDIUM];
    for (int m = 0; m < MESSAGES; m++) {
        int n = m == 1 ? MEDIUM : 1 + m, tag = (serial + id) % 1000, done = 0;
        MPI_Request req[2];
        MPI_Status st[2];
        MPI_Irecv(in, n, MPI_INT, 1 - rank, tag, WORLD, &req[0]);
        MPI_Isend(ramp(out, n, serial + m + rank), n, MPI_INT, 1 - rank, tag, WORLD, &req[1]);
        while (MPI_Testall(2, req, &done, st), !done)
            sched_yield();
        CHECK(is_ramp(in, n, serial + m + 1 - rank));
    }
}

static void churn(int threads)
{
    for (int end = serial + threads; serial < end; serial += 2)
        run_threads(2, visitor);
}

int main(void)
{
    start(2);
    double least = INFINITY;
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        double before = peak_mib();
        churn(scaled(THREADS));
        least = fmin(least, peak_mib() - before);
    }
    DEMAND(least < 0.5, "%d threads left %.1f MiB behind", THREADS, least);
    return finish();
}
