/* ranks: 2 */
/* also with: WEFT_SPREAD=always; WEFT_PROGRESS=manual; WEFT_PROGRESS=dedicated */
/* One rank starts its side of a transfer and stays outside MPI, until the other signals that it has
 * completed its own. A failure is a hang. With manual progress, nothing may move meanwhile. */
#include "check.h"
#include "stress/mode.h"

#include <signal.h>
#include <unistd.h>

enum { INTS = 1 << 20, BURST = 2048, BLOCK = 64, TAG = 7, SENDER = 0, RECEIVER = 1 };
enum load { LARGE, STRIDED_SEND, STRIDED_RECEIVE, SYNCHRONOUS, BACKLOG, ANY_TAG_BEHIND, LOADS };

/* Besides the load: who is away, who starts first, and how the other one completes. */
enum { RECEIVER_AWAY = 1, AWAY_STARTS_LAST = 2, TESTS = 4, VARIANTS = 8 };

static int data[2 * INTS], note;
static MPI_Request requests[BURST + 1];
static MPI_Datatype strided;
static MPI_Comm other;
static pid_t peer;
static sigset_t signals;

/* Real-time signals are queued, so none is lost. */
static void tell(void)
{
    CHECK(kill(peer, SIGRTMIN) == 0);
}

static void hear(void)
{
    int number;
    CHECK(sigwait(&signals, &number) == 0);
}

static void post(int *buffer, int count, MPI_Datatype type, MPI_Comm comm, MPI_Request *request)
{
    if (rank == SENDER)
        MPI_Isend(buffer, count, type, RECEIVER, TAG, comm, request);
    else
        MPI_Irecv(buffer, count, type, SENDER, TAG, comm, request);
}

static int post_burst(MPI_Request burst[])
{
    for (int i = 0; i < BURST; i++)
        post(data + (size_t)i * (INTS / BURST), INTS / BURST, MPI_INT, WORLD, &burst[i]);
    return BURST;
}

static void post_note(int tag, MPI_Request *request)
{
    if (rank == SENDER)
        MPI_Issend(&note, 1, MPI_INT, RECEIVER, TAG, other, request);
    else
        MPI_Irecv(&note, 1, MPI_INT, SENDER, tag, other, request);
}

static bool is_strided(enum load load)
{
    return load == (rank == SENDER ? STRIDED_SEND : STRIDED_RECEIVE);
}

/* Returns the number of requests. */
static int begin(enum load load)
{
    if (load == BACKLOG)
        return post_burst(requests);
    if (load == SYNCHRONOUS || load == ANY_TAG_BEHIND) {
        /* On a spread communicator, the wildcard waits for all that was sent before. */
        int burst = load == ANY_TAG_BEHIND && rank == SENDER ? post_burst(requests) : 0;
        post_note(load == SYNCHRONOUS ? TAG : MPI_ANY_TAG, &requests[burst]);
        return burst + 1;
    }
    post(data, is_strided(load) ? 1 : INTS, is_strided(load) ? strided : MPI_INT, WORLD, requests);
    return 1;
}

static int *block_at(enum load load, int index)
{
    return data + (size_t)index * (is_strided(load) ? 2 : 1);
}

static void transfer(enum load load, int variant)
{
    int first = 1 + (int)load * VARIANTS + variant;
    bool away = rank == (variant & RECEIVER_AWAY ? RECEIVER : SENDER);
    note = rank == SENDER ? first : 0;
    for (int i = 0; rank == SENDER && i < INTS; i += BLOCK)
        ramp(block_at(load, i), BLOCK, first + i);
    MPI_Barrier(WORLD);
    if (variant & TESTS)
        sleep_ms(20); /* for the library's threads to doze off */

    bool starts_last = away == !!(variant & AWAY_STARTS_LAST);
    if (starts_last)
        hear();
    int count = begin(load);
    tell();
    if (!starts_last)
        hear();

    if (away)
        hear();
    for (int done = away || !(variant & TESTS); !done; sched_yield())
        MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    if (!away)
        tell();

    if (rank == RECEIVER && load == ANY_TAG_BEHIND)
        MPI_Waitall(post_burst(requests), requests, MPI_STATUSES_IGNORE);
    CHECK((load != SYNCHRONOUS && load != ANY_TAG_BEHIND) || note == first);
    for (int i = 0; load != SYNCHRONOUS && i < INTS; i += BLOCK)
        CHECK(is_ramp(block_at(load, i), BLOCK, first + i));
}

static void check_that_nothing_moves(void)
{
    MPI_Request request;
    note = rank == SENDER;
    if (rank == SENDER)
        hear();
    post_note(TAG, &request);
    if (rank == RECEIVER) {
        tell();
        hear();
        CHECK(note == 0);
    } else {
        for (int polls = 0, done; polls < 50; polls++) {
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
            CHECK(!done);
            sleep_ms(1);
        }
        tell();
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(note == 1);
}

int main(void)
{
    start(2);
    /* Only now: a thread of the library's that took the signal would end the process. */
    sigemptyset(&signals);
    sigaddset(&signals, SIGRTMIN);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    peer = getpid();
    MPI_Sendrecv_replace(&peer, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_dup(WORLD, &other);
    MPI_Type_vector(INTS / BLOCK, BLOCK, 2 * BLOCK, MPI_INT, &strided);
    MPI_Type_commit(&strided);

    if (progress_is("manual"))
        check_that_nothing_moves();
    for (int round = 0; round < (full ? 10 : 1) && !progress_is("manual"); round++)
        for (enum load load = 0; load < LOADS; load++)
            for (int variant = 0; variant < VARIANTS; variant++)
                transfer(load, variant);
    MPI_Type_free(&strided);
    MPI_Comm_free(&other);
    return finish();
}
