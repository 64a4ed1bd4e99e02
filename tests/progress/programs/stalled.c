/* Two ranks. Named threads of rank 0 block in various calls. Once the file "last" exists, so does
 * a last one; once "go" does, rank 1 lets them all finish. With an argument, another thread
 * stays inside a lane until then. */
#include "../../support/check.h"
#include "../../support/generalized.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE = 1 << 20, MANY = 10, PAGE = 1 << 16 };

static MPI_Comm halo, reversed, unnamed;
static MPI_Request generalized;
static char large[LARGE];

static void await_file(const char *name)
{
    while (access(name, F_OK) != 0)
        sleep_ms(2);
}

/* ---- Messages that no receive wants until the end ---- */

static const struct {
    MPI_Comm *comm;
    int tag, ints;
} strays[] = {{&halo, 900, 1}, {&unnamed, 5, 3}, {&halo, 6, 2}, {&halo, 6, 4}, {&unnamed, 800, 1}};

static void pass_strays(bool take)
{
    int values[4] = {};
    for (size_t i = 0; i < sizeof strays / sizeof *strays; i++) {
        MPI_Status status;
        if (rank == 1) {
            MPI_Send(ramp(values, 4, (int)i), strays[i].ints, MPI_INT, 0, strays[i].tag,
                     *strays[i].comm);
        } else if (take) {
            MPI_Recv(values, 4, MPI_INT, 1, strays[i].tag, *strays[i].comm, &status);
            CHECK(int_count(&status) == strays[i].ints);
            CHECK(is_ramp(values, (size_t)strays[i].ints, (int)i));
        } else {
            for (int found = false; !found;)
                MPI_Iprobe(1, strays[i].tag, *strays[i].comm, &found, &status);
        }
    }
}

/* ---- A thread that faults while it copies a message, and so stays inside the lane ---- */

static char *page;

static void linger(int)
{
    close(creat("inside", 0600));
    await_file("go");
    mprotect(page, PAGE, PROT_READ | PROT_WRITE);
}

static void *occupy(void *unused)
{
    page = mmap(nullptr, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = linger}, nullptr);
    MPI_Send("x", 1, MPI_CHAR, 0, 0, MPI_COMM_SELF);
    MPI_Recv(page, 1, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(*page == 'x');
    return unused;
}

/* ---- The waits. Rank 1 runs the same functions, to end them. ---- */

static void receive(void)
{
    if (rank == 0)
        MPI_Recv(nullptr, 0, MPI_INT, 1, 5, halo, MPI_STATUS_IGNORE);
    else
        MPI_Send(nullptr, 0, MPI_INT, 0, 5, halo);
}

static void send(void)
{
    if (rank == 0)
        MPI_Send(large, LARGE, MPI_CHAR, 0, 11, reversed);
    else
        MPI_Recv(large, LARGE, MPI_CHAR, 1, 11, reversed, MPI_STATUS_IGNORE);
}

static void probe(void)
{
    if (rank == 1) {
        MPI_Send(nullptr, 0, MPI_INT, 1, 12, reversed);
        return;
    }
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, MPI_STATUS_IGNORE);
    MPI_Recv(nullptr, 0, MPI_INT, 0, 12, reversed, MPI_STATUS_IGNORE);
}

static void collective(void)
{
    int sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, unnamed);
    CHECK(sum == 2);
}

static void any(void)
{
    MPI_Request requests[MANY];
    for (int i = 0; i < MANY; i++) {
        if (rank == 0)
            MPI_Irecv(nullptr, 0, MPI_INT, 1, 20 + i, WORLD, &requests[i]);
        else
            MPI_Isend(nullptr, 0, MPI_INT, 0, 20 + i, WORLD, &requests[i]);
    }
    int index;
    MPI_Waitany(MANY, requests, &index, MPI_STATUS_IGNORE);
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
}

static void general(void)
{
    MPI_Request request = generalized;
    if (rank == 0)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void flush(void)
{
    static char data[LARGE];
    if (rank == 1) {
        MPI_Recv(data, LARGE, MPI_CHAR, 0, 13, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Request request;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(data, LARGE, MPI_CHAR, 1, 13, WORLD);
    MPI_Buffer_iflush(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void last(void)
{
    if (rank == 1) {
        MPI_Recv(nullptr, 0, MPI_INT, 0, 14, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    await_file("last");
    MPI_Ssend(nullptr, 0, MPI_INT, 1, 14, WORLD);
    MPI_Grequest_complete(generalized);
}

static const struct {
    const char *name;
    void (*body)(void);
} waits[] = {{"receive", receive},       {"send", send}, {"probe", probe},
             {"collective", collective}, {"any", any},   {"general", general},
             {"flush", flush},           {"last", last}};

enum { WAITS = sizeof waits / sizeof *waits };

static void run_wait(int index)
{
    pthread_setname_np(pthread_self(), waits[index].name);
    waits[index].body();
}

int main(int argc, char **)
{
    start(2);
    MPI_Comm_dup(WORLD, &halo);
    MPI_Comm_dup(WORLD, &unnamed);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(halo, "halo");
    MPI_Comm_set_name(reversed, "reversed");
    pass_strays(false);
    if (rank == 1) {
        await_file("go");
        for (int i = 0; i < WAITS; i++)
            waits[i].body();
    } else {
        pthread_t occupier;
        if (argc > 1) {
            CHECK(pthread_create(&occupier, nullptr, occupy, nullptr) == 0);
            await_file("inside");
        }
        start_empty_request(&generalized);
        run_threads(WAITS, run_wait);
        CHECK(argc == 1 || pthread_join(occupier, nullptr) == 0);
        pass_strays(true);
    }
    MPI_Comm_free(&halo);
    MPI_Comm_free(&unnamed);
    MPI_Comm_free(&reversed);
    return finish();
}
