/* With manual progress: rank 0 makes no call but MPI_Send until rank 1, by a file, says that the
 * first message has come. It sends too few to fill the link. */
#include "../../support/check.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MOST = 1000 };

static const char signal_file[] = "/dev/shm/heard";

int main(void)
{
    start(2);
    int more = true;
    for (int count = 0; more; count++) {
        if (rank == 0) {
            CHECK(count < MOST);
            sleep_ms(50);
            more = unlink(signal_file) != 0;
            MPI_Send(&more, 1, MPI_INT, 1, 0, WORLD);
        } else {
            MPI_Recv(&more, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
            if (count == 0)
                CHECK(mknod(signal_file, S_IFREG | 0600, 0) == 0);
        }
    }
    return finish();
}
