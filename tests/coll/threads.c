/* ranks: 2 3 */
/* Many threads run collectives at once, each on its own communicator. */
#include "model.h"

enum { THREADS = 8, LONGEST = 30000 };

static MPI_Comm comms[THREADS];

static void run_collectives(int thread)
{
    MPI_Comm comm = comms[thread];
    int *values = ints(LONGEST), *gathered = ints((size_t)size);
    for (int round = 0; round < (emulated ? 10 : full && native ? 2000 : 50); round++) {
        int length = round % 10 == thread ? LONGEST : 1 + round % 700;
        int seed = thread * 10000 + round, root = round % size;

        ramp(values, (size_t)length, seed + rank);
        MPI_Allreduce(MPI_IN_PLACE, values, length, MPI_INT, MPI_MAX, comm);
        CHECK(is_ramp(values, (size_t)length, seed + size - 1));

        ramp(values, (size_t)length, seed + rank);
        MPI_Bcast(values, length, MPI_INT, root, comm);
        CHECK(is_ramp(values, (size_t)length, seed + root));

        int own = seed + rank;
        MPI_Allgather(&own, 1, MPI_INT, gathered, 1, MPI_INT, comm);
        CHECK(is_ramp(gathered, (size_t)size, seed));
        MPI_Barrier(comm);
    }
    free(values);
    free(gathered);
}

int main(void)
{
    start(ANY_SIZE);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    run_threads(THREADS, run_collectives);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
    return finish();
}
