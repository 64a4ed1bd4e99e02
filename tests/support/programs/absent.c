/* absent BUSY_RANK INTS [FILE]: that rank starts its end of the job's first message, and stays out
 * of MPI until the other has finished, which it learns from a file. So a connection, and a
 * transfer, must come about with no call of its own. */
#include "../check.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    start(2);
    CHECK(argc >= 3);
    const char *finished = argc > 3 ? argv[3] : "/dev/shm/finished";
    int busy = (int)strtol(argv[1], nullptr, 10), count = (int)strtol(argv[2], nullptr, 10);
    int *message = ints(count);
    MPI_Request request;
    if (rank != busy)
        sleep_ms(300); /* so that the other's helper is dozing */
    if (rank == 0)
        MPI_Issend(ramp(message, count, 7), count, MPI_INT, 1, 0, WORLD, &request);
    else
        MPI_Irecv(message, count, MPI_INT, 0, 0, WORLD, &request);
    while (rank == busy && unlink(finished) != 0)
        sleep_ms(10);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(is_ramp(message, count, 7));
    if (rank != busy) {
        FILE *file = fopen(finished, "w");
        CHECK(file && fclose(file) == 0);
    }
    free(message);
    return finish();
}
