/* With manual progress: rank 0 floods all but the last rank while they stay out of MPI, until their
 * queues are full. It must still reach the last, which then lets the others go by a file. */
#include "../../support/check.h"

#include <sys/stat.h>
#include <unistd.h>

enum { FLOOD = 150, INTS = 64 };

static const char signal_file[] = "/dev/shm/reached";

int main(void)
{
    start(ANY_SIZE);
    int last = size - 1, message[INTS];
    for (int peer = 1; rank == 0 && peer < size; peer++)
        MPI_Ssend(nullptr, 0, MPI_INT, peer, 1, WORLD);
    if (rank == 0) {
        for (int peer = 1; peer < size; peer++)
            for (int number = 0; number < FLOOD; number++)
                MPI_Send(ramp(message, INTS, number), INTS, MPI_INT, peer, 0, WORLD);
    } else {
        MPI_Recv(nullptr, 0, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
        while (rank != last && access(signal_file, F_OK) != 0)
            sleep_ms(50);
        for (int number = 0; number < FLOOD; number++) {
            MPI_Recv(message, INTS, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
            CHECK(is_ramp(message, INTS, number));
        }
    }
    if (rank == last)
        CHECK(mknod(signal_file, S_IFREG | 0600, 0) == 0);
    MPI_Barrier(WORLD);
    if (rank == last)
        CHECK(unlink(signal_file) == 0);
    return finish();
}
