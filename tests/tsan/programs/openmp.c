/* A correct OpenMP program. Given an argument, it drops the barrier that makes it so. */
#include "support/check.h"

enum { THREADS = 3, PARTS = 6, ITEMS = 10000, STEPS = 5 };

static int out[PARTS][ITEMS], in[PARTS][ITEMS];

int main(int argc, char **argv)
{
    (void)argv;
    start(ANY_SIZE);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Request requests[PARTS][2];
    long sum = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : sum)
    for (int step = 0; step < STEPS; step++) {
#pragma omp for schedule(dynamic)
        for (int part = 0; part < PARTS; part++) {
            ramp(out[part], ITEMS, step);
            MPI_Irecv(in[part], ITEMS, MPI_INT, previous, part, WORLD, &requests[part][0]);
            MPI_Isend(out[part], ITEMS, MPI_INT, next, part, WORLD, &requests[part][1]);
        }
#pragma omp single nowait
        for (int part = 0; part < PARTS; part++) {
#pragma omp task
            MPI_Waitall(2, requests[part], MPI_STATUSES_IGNORE);
        }
        if (argc == 1) {
#pragma omp barrier
        }
#pragma omp for
        for (int part = 0; part < PARTS; part++)
            sum += in[part][1];
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, WORLD);
    CHECK(argc > 1 || sum == (long)size * PARTS * STEPS * (STEPS + 1) / 2);
    return finish();
}
