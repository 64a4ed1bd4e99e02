/* Rank 0 ends its TCP connection behind the provider's back, and lets it notice. The provider would
 * connect again in silence, whatever was lost. */
#include "../../support/programs/failing.h"

#include <sys/socket.h>

static void end_connections(void)
{
    struct sockaddr_storage peer = {};
    for (int file = 0; file < 256; file++)
        if (getpeername(file, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0 &&
            peer.ss_family == AF_INET)
            shutdown(file, SHUT_RDWR);
}

static void reset(void)
{
    greet(1 - rank);
    if (rank == 1) {
        announce("greeted");
        FAILS(receive_unsent(0));
        return;
    }
    await("greeted", 1);
    end_connections();
    for (int look = 0, flag; look < 10; look++, sleep_ms(1))
        MPI_Iprobe(1, UNSENT, WORLD, &flag, MPI_STATUS_IGNORE);
    FAILS(MPI_Ssend(nullptr, 0, MPI_INT, 1, UNSENT, WORLD));
}

int main(void)
{
    play((const struct scene[]){{"reset", reset}, {}}, "reset", "return");
    return 0;
}
