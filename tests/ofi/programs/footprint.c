/* Prints whether a network's library is loaded, how many TCP sockets listen, and whether a crash
 * would still be left to the kernel. */
#include "../../support/check.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>

static bool has_network_library(void)
{
    char line[512];
    bool found = false;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    while (fgets(line, sizeof line, maps))
        found |= strstr(line, "libfabric") || strstr(line, "libibverbs") || strstr(line, "libpsm");
    CHECK(fclose(maps) == 0);
    return found;
}

static int count_listeners(void)
{
    int count = 0;
    for (int file = 0, listens; file < 256; file++)
        count += getsockopt(file, SOL_SOCKET, SO_ACCEPTCONN, &listens,
                            &(socklen_t){sizeof listens}) == 0 &&
                 listens;
    return count;
}

int main(void)
{
    struct sigaction before, after;
    sigaction(SIGSEGV, nullptr, &before);
    start(ANY_SIZE);
    MPI_Barrier(WORLD);
    sigaction(SIGSEGV, nullptr, &after);
    printf("library %d, listeners %d, own signals %d\n", has_network_library(), count_listeners(),
           before.sa_handler == after.sa_handler);
    return finish();
}
