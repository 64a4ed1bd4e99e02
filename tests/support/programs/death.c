/* death SCENE: the last rank is killed, and mpiexec does not see it until each of the others has
 * printed MPI_Finalize's error. The scene says what rank 0 is doing. */
#include "failing.h"

#include <signal.h>

/* Returns on rank 0, and what that sends next is acknowledged within the delay. mpiexec would see
 * the death even through a wrapper, so its process that watches the ranks is stopped. */
static void doom_last_rank(int milliseconds)
{
    greet(size - 1 - rank);
    if (rank == 0) {
        announce("greeted");
        return;
    }
    await("greeted", 0);
    CHECK(kill(getppid(), SIGSTOP) == 0);
    sleep_ms(milliseconds);
    raise(SIGKILL);
}

static void wake_launcher(void)
{
    fflush(stdout);
    announce("reported");
    for (int survivor = 0; survivor < size - 1; survivor++)
        await("reported", survivor);
    CHECK(kill(getppid(), SIGCONT) == 0);
}

static void dead_send(void)
{
    doom_last_rank(500);
    int code = MPI_SUCCESS;
    for (int flag; !code; sleep_ms(100)) {
        code = MPI_Send(nullptr, 0, MPI_INT, 1, 0, WORLD);
        code = code ? code : MPI_Iprobe(1, UNSENT, WORLD, &flag, MPI_STATUS_IGNORE);
    }
    FAILS(code);
}

static void dead_rendezvous(void)
{
    int *values = ints(LARGE);
    doom_last_rank(500);
    FAILS(MPI_Send(values, LARGE, MPI_INT, 1, 0, WORLD));
    free(values);
}

static void dead_test(void)
{
    doom_last_rank(500);
    int code = MPI_SUCCESS, flag = false;
    for (MPI_Request request = post_unsent(); !flag; sleep_ms(100))
        code = MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    FAILS(code);
}

/* Each kind of routine is under way when the peer dies. */
static void dead_window(void)
{
    int *values = ints(LARGE), flag = false;
    MPI_Win win;
    MPI_Request requests[2];
    MPI_Win_create(values, LARGE, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    doom_last_rank(500);
    sleep_ms(1500);
    MPI_Ibarrier(WORLD, &requests[0]);
    MPI_Precv_init(values, 1, 1, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Start(&requests[1]);
    MPI_Put(values, LARGE, MPI_BYTE, 1, 0, LARGE, MPI_BYTE, win);
    FAILS(MPI_Win_flush(1, win));
    FAILS(MPI_Parrived(requests[1], 0, &flag));
    FAILS(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    FAILS(MPI_Wait(&requests[1], MPI_STATUS_IGNORE));
    FAILS(MPI_Win_unlock_all(win));
    FAILS(MPI_Win_fence(0, win));
    FAILS(MPI_Win_free(&win));
    free(values);
}

static void dead_finalize(void)
{
    doom_last_rank(500);
}

/* Rank 1 stops over a period before rank 2 dies. If it could be blamed, it would be first. */
static void dead_receive(void)
{
    const char *period = getenv("WEFT_CONNECT_TIMEOUT");
    CHECK(period);
    int stopped = getpid();
    if (rank == 1) {
        CHECK(!MPI_Ssend(&stopped, 1, MPI_INT, 0, 0, WORLD));
        raise(SIGSTOP);
    } else {
        if (rank == 0)
            CHECK(!MPI_Recv(&stopped, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE));
        doom_last_rank(1000 * (int)strtol(period, nullptr, 10) + 1500);
    }
    FAILS(receive_unsent(2));
    CHECK(kill(stopped, SIGCONT) == 0);
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {{"send", dead_send},
                                          {"rendezvous", dead_rendezvous},
                                          {"test", dead_test},
                                          {"finalize", dead_finalize},
                                          {"receive", dead_receive},
                                          {"window", dead_window},
                                          {}};
    CHECK(argc == 2);
    play(scenes, argv[1], "return");
    wake_launcher();
    return 0;
}
