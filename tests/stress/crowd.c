/* ranks: 2 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter; WEFT_SINGLE_COPY=off */
/* More threads than there are lanes or cores play ping-pong, in every send mode, with pauses that
 * let their partners fall asleep. No wake-up is lost. They share one buffer for buffered sends. */
#include "check.h"

enum { THREADS = 64, LONGEST = 9000 };

static void send_in_some_mode(const int *data, int length, int tag, int round)
{
    if (round % 5 == 0)
        MPI_Ssend(data, length, MPI_INT, 1 - rank, tag, WORLD);
    else if (round % 5 == 1)
        MPI_Bsend(data, length, MPI_INT, 1 - rank, tag, WORLD);
    else
        MPI_Send(data, length, MPI_INT, 1 - rank, tag, WORLD);
    if (round % 30 == 1)
        MPI_Buffer_flush();
}

static void play(int id)
{
    int *ball = ints(LONGEST);
    for (int round = id; round < id + sized(200, 4000); round++) {
        int length = round % 7 == 1 ? LONGEST : 1 + round % 40;
        for (int server = 0; server < 2; server++) {
            int first = id + 2 * round + server;
            if (rank == server) {
                send_in_some_mode(ramp(ball, length, first), length, id, round);
                continue;
            }
            MPI_Recv(ball, length, MPI_INT, server, id, WORLD, MPI_STATUS_IGNORE);
            CHECK(is_ramp(ball, length, first));
        }
        if (round % 64 == 0)
            sleep_ms(id % 3);
    }
    free(ball);
}

int main(void)
{
    start(2);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    run_threads(THREADS, play);
    return finish();
}
