/* ranks: 1 2 3 5 8 11 */
/* also with: TEST_STORED=1 */
/* No rank leaves a barrier before the last has entered, and the program's messages pass by it. */
#include "forms.h"
#include "model.h"

int main(void)
{
    start(ANY_SIZE);
    int message = UNTOUCHED, arrived;
    MPI_Request wildcard;
    MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &wildcard);

    for (int late = 0; late < size; late++) {
        if (rank == late)
            sleep_ms(5);
        double entered = now();
        MPI_Barrier(WORLD);
        double left = now();
        MPI_Bcast(&entered, 1, MPI_DOUBLE, late, WORLD);
        CHECK(left >= entered);
    }

    MPI_Test(&wildcard, &arrived, MPI_STATUS_IGNORE);
    CHECK(!arrived);
    MPI_Barrier(WORLD);
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, WORLD);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    CHECK(message == (rank + size - 1) % size);
    return finish();
}
