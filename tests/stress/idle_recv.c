/* ranks: 2 */
/* also with: WEFT_SPREAD=always */
/* Beyond the standard: a rank blocked in MPI_Recv, and one asleep outside MPI, each use
 * under a tenth of a core, library threads included, unless those are dedicated to polling; the
 * blocked one still answers within 0.1 s. */
#include "check.h"
#include "mode.h"

int main(void)
{
    int value = 0, idle_ms = full ? 2000 : 600;
    start(2);
    MPI_Barrier(WORLD);
    double cpu = -seconds(CLOCK_PROCESS_CPUTIME_ID);
    if (rank == 0) {
        sleep_ms(idle_ms);
        double reply = -now();
        value = 41;
        MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
        MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        reply += now();
        DEMAND(reply < 0.1, "the idle rank took %.3f s to answer", reply);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        value++;
        MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
    }
    cpu += seconds(CLOCK_PROCESS_CPUTIME_ID);
    CHECK(value == 42);
    DEMAND(progress_is("dedicated") || cpu < 0.1 * idle_ms / 1000, "%.2f s of CPU while %s", cpu,
           rank ? "blocked" : "asleep");
    return finish();
}
