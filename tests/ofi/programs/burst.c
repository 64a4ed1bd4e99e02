/* burst COUNT: rank 0 sends that many small messages back to back, and then stays out of MPI until
 * rank 1 has them all, which it learns from a file. */
#include "../../support/check.h"

#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    start(2);
    CHECK(argc == 2);
    int count = (int)strtol(argv[1], nullptr, 10);
    for (int round = 0; round < 5; round++) {
        MPI_Barrier(WORLD);
        sleep_ms(round * 15); /* in the later rounds, the helper is dozing */
        for (int number = 0, got; number < count; number++) {
            if (rank == 0) {
                MPI_Send(&number, 1, MPI_INT, 1, 0, WORLD);
            } else {
                MPI_Recv(&got, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
                CHECK(got == number);
            }
        }
        if (rank == 1)
            CHECK(close(creat("received", 0600)) == 0);
        while (rank == 0 && unlink("received") != 0)
            sleep_ms(1);
    }
    return finish();
}
