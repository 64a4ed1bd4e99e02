/* ranks: 2 */
/* also with: WEFT_PROGRESS=manual; WEFT_SPREAD=always WEFT_STALL_REPORT=1000 */
/* Once its traffic has ended, a job falls quiet: neither the library's thread nor threads that are
 * blocked in MPI keep waking up. */
#include "check.h"
#include "stress/mode.h"

enum { WAITERS = 3, LARGE = 1 << 18, WINDOW_MS = 300, WINDOWS = 20 };

/* The window's own sleep, a look each second by every waiter, and one to spare for each. */
enum { MOST_SWITCHES = 2 * (1 + WAITERS) };

/* PSM2 cannot wake a sleeper, so one waiter and the library's thread each poll every 10 ms. */
enum { NAPS = 2 * WINDOW_MS / 10 };

static long switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static bool falls_quiet(void)
{
    if (getenv("TEST_INSTRUMENTED")) /* a sanitizer has a thread of its own */
        return true;
    for (int window = 0; window < WINDOWS; window++) {
        long before = switches();
        double cpu = seconds(CLOCK_PROCESS_CPUTIME_ID);
        sleep_ms(WINDOW_MS);
        cpu = seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu;
        if (switches() - before <= MOST_SWITCHES + (transport_is("psm2") ? NAPS : 0) &&
            cpu < (emulated ? 0.05 : 0.01))
            return true;
    }
    return false;
}

static bool quiet;

static void role(int id)
{
    if (id < WAITERS) {
        MPI_Recv(nullptr, 0, MPI_INT, rank, 1 + id, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    quiet = falls_quiet();
    for (int waiter = 0; waiter < WAITERS; waiter++)
        MPI_Send(nullptr, 0, MPI_INT, rank, 1 + waiter, WORLD);
}

int main(void)
{
    if (progress_is("dedicated"))
        return SKIP; /* its threads poll all the time */
    start(2);
    static int out[LARGE], in[LARGE];
    MPI_Sendrecv(ramp(out, LARGE, rank), LARGE, MPI_INT, 1 - rank, 0, in, LARGE, MPI_INT, 1 - rank,
                 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(is_ramp(in, LARGE, 1 - rank));
    CHECK(falls_quiet());
    run_threads(WAITERS + 1, role);
    CHECK(quiet);
    return finish();
}
