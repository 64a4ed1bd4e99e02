/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always; WEFT_PROGRESS=manual; WEFT_PROGRESS=dedicated */
/* The guarantee of docs/progress.md. A timer's signal parks a victim thread at random points inside
 * the library. Meanwhile the main thread makes nonblocking calls on the victim's own lane, which
 * must return, and runs exchanges on other lanes. If the victim was starting an operation, they all
 * flow; if it was making progress, it may be inside the lane of one, or in the port of a
 * network that they all share. Then the same for the calls
 * that share state above the engine: send buffers, abandoned copies and error handlers. A failure
 * is a hang.
 *
 * The victim is parked only in the code of Weft or liburcu, or in a system call that they make
 * directly, so it holds none of the C library's locks. */
#include "check.h"
#include "stress/mode.h"
#include "stress/relay.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { CHANNELS = 4, WARM_UP = 40, LONGEST = 20000, BATCH = 8 };

/* Tags that are equal modulo 52 share a lane. This one is far from the homes of the channels. */
enum { VICTIM_TAG = 20, NEIGHBOUR_TAG = VICTIM_TAG + 52, UNUSED_TAG = VICTIM_TAG + 2 * 52 };

static MPI_Comm shared;

static int random_length(uint64_t *random)
{
    return 1 + below(random, one_in(random, 8) ? LONGEST : 100);
}

/* ---- Parking ---- */

static struct code {
    uintptr_t start, bytes;
} places[16];
static int place_count;

static timer_t timer;
static sem_t parked, thawed;
static atomic_bool wanted, starting, parked_while_starting, ending;

static int note_code(struct dl_phdr_info *object, size_t, void *)
{
    if (!strstr(object->dlpi_name, "/libmpi_abi.") && !strstr(object->dlpi_name, "/liburcu"))
        return 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            places[place_count++] =
                (struct code){object->dlpi_addr + segment->p_vaddr, segment->p_memsz};
    }
    return 0;
}

static uintptr_t interrupted_at(const ucontext_t *context)
{
#if defined __x86_64__
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined __aarch64__
    return context->uc_mcontext.pc;
#else
    _Exit(SKIP);
#endif
}

static void set_timer(long nanoseconds)
{
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds}, nullptr) ==
          0);
}

static void park(int, siginfo_t *, void *context)
{
    int saved = errno;
    uintptr_t address = interrupted_at(context);
    bool inside = false;
    for (int i = 0; i < place_count; i++)
        inside |= address - places[i].start < places[i].bytes;
    if (inside) {
        parked_while_starting = starting;
        sem_post(&parked);
        while (sem_wait(&thawed) != 0)
            continue;
    } else {
        set_timer(50000);
    }
    errno = saved;
}

static void become_victim(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1};
    event._sigev_un._tid = gettid();
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
}

/* It sends to its own rank, so that it passes through every part of the engine. */
static void *run_victim(void *unused)
{
    static int out[BATCH][LONGEST], in[BATCH][LONGEST];
    uint64_t random = (uint64_t)getpid();
    become_victim();
    for (int serial = 0; !ending; serial++) {
        MPI_Request requests[BATCH][2];
        int lengths[BATCH], done = false;
        for (int i = 0; i < BATCH; i++)
            ramp(out[i], (size_t)(lengths[i] = random_length(&random)), serial + i);
        if (atomic_exchange(&wanted, false))
            set_timer(1000 + below(&random, 100000));
        starting = true;
        for (int i = 0; i < BATCH; i++) {
            (one_in(&random, 4) ? MPI_Issend : MPI_Isend)(out[i], lengths[i], MPI_INT, 0,
                                                          VICTIM_TAG, shared, &requests[i][0]);
            MPI_Irecv(in[i], LONGEST, MPI_INT, 0, VICTIM_TAG, shared, &requests[i][1]);
        }
        starting = false;
        /* A probe that finds nothing also serves the other threads' lanes. */
        for (int probes = below(&random, 40), found; probes > 0; probes--)
            MPI_Iprobe(0, UNUSED_TAG, shared, &found, MPI_STATUS_IGNORE);
        while (serial % 2 && !done)
            MPI_Testall(2 * BATCH, requests[0], &done, MPI_STATUSES_IGNORE);
        MPI_Waitall(2 * BATCH, requests[0], MPI_STATUSES_IGNORE);
        for (int i = 0; i < BATCH; i++)
            CHECK(is_ramp(in[i], (size_t)lengths[i], serial + i));
    }
    timer_delete(timer);
    return unused;
}

/* ---- Channels, on a lane each: what rank 0 sends comes back, from the last rank or directly ----
 */

static struct channel {
    MPI_Comm comm;
    int tag, length, serial;
    MPI_Request requests[2];
    int out[LONGEST], in[LONGEST];
} channels[CHANNELS];

static uint64_t seed = 1;

static void launch(struct channel *channel)
{
    channel->length = random_length(&seed);
    ramp(channel->out, (size_t)channel->length, ++channel->serial);
    MPI_Irecv(channel->in, LONGEST, MPI_INT, size - 1, channel->tag, channel->comm,
              &channel->requests[0]);
    MPI_Isend(channel->out, channel->length, MPI_INT, size - 1, channel->tag, channel->comm,
              &channel->requests[1]);
}

/* Tests them until `needed` have each begun and ended `exchanges`. It leaves one under way on each.
 */
static void run_channels(int needed, int exchanges)
{
    int ended[CHANNELS] = {};
    for (int flowing = 0, turns = 0; flowing < needed || turns < 4; turns++, sched_yield()) {
        for (int i = 0; i < CHANNELS; i++) {
            struct channel *channel = &channels[i];
            int done;
            MPI_Testall(2, channel->requests, &done, MPI_STATUSES_IGNORE);
            if (!done)
                continue;
            CHECK(is_ramp(channel->in, (size_t)channel->length, channel->serial));
            flowing += ended[i]++ == exchanges;
            launch(channel);
        }
    }
}

static void close_channel(struct channel *channel)
{
    MPI_Waitall(2, channel->requests, MPI_STATUSES_IGNORE);
    if (size > 1)
        MPI_Send(nullptr, 0, MPI_INT, 1, channel->tag, channel->comm);
}

static void echo(void)
{
    MPI_Request requests[CHANNELS];
    bool receiving[CHANNELS];
    for (int i = 0; i < CHANNELS; i++) {
        MPI_Irecv(channels[i].in, LONGEST, MPI_INT, 0, channels[i].tag, channels[i].comm,
                  &requests[i]);
        receiving[i] = true;
    }
    for (;;) {
        int i;
        MPI_Status status;
        MPI_Waitany(CHANNELS, requests, &i, &status);
        if (i == MPI_UNDEFINED)
            return;
        struct channel *channel = &channels[i];
        receiving[i] = !receiving[i];
        if (receiving[i])
            MPI_Irecv(channel->in, LONGEST, MPI_INT, 0, channel->tag, channel->comm, &requests[i]);
        else if (int_count(&status) > 0)
            MPI_Isend(channel->in, int_count(&status), MPI_INT, 0, channel->tag, channel->comm,
                      &requests[i]);
    }
}

/* ---- Calls on the victim's lane, which complete at the latest once it runs again ---- */

enum { NEIGHBOURS = 3, NEIGHBOUR_REQUESTS = 2 * NEIGHBOURS + 1 };

static struct {
    int out[LONGEST + NEIGHBOURS], in[NEIGHBOURS][LONGEST];
    MPI_Request requests[NEIGHBOUR_REQUESTS];
} neighbour;

static const int neighbour_lengths[NEIGHBOURS] = {1, LONGEST, 2};

static void call_on_shared_lane(int serial)
{
    MPI_Request *request = neighbour.requests;
    ramp(neighbour.out, LONGEST + NEIGHBOURS, serial);
    for (int i = 0; i < NEIGHBOURS; i++) {
        (i == 2 ? MPI_Issend : MPI_Isend)(neighbour.out + i, neighbour_lengths[i], MPI_INT, 0,
                                          NEIGHBOUR_TAG, shared, request++);
        MPI_Irecv(neighbour.in[i], LONGEST, MPI_INT, 0, NEIGHBOUR_TAG, shared, request++);
    }
    MPI_Irecv(nullptr, 0, MPI_INT, 0, UNUSED_TAG, shared, request);
    MPI_Cancel(request);
    MPI_Request_free(&neighbour.requests[0]);
    int flag, indices[NEIGHBOUR_REQUESTS];
    MPI_Message message;
    MPI_Iprobe(0, UNUSED_TAG, shared, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Improbe(MPI_ANY_SOURCE, UNUSED_TAG, shared, &flag, &message, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Testsome(NEIGHBOUR_REQUESTS, neighbour.requests, &flag, indices, MPI_STATUSES_IGNORE);
}

static void end_on_shared_lane(int serial)
{
    MPI_Waitall(NEIGHBOUR_REQUESTS, neighbour.requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < NEIGHBOURS; i++)
        CHECK(is_ramp(neighbour.in[i], (size_t)neighbour_lengths[i], serial + i));
}

static void freeze_at_random_points(void)
{
    for (int i = 0; i < CHANNELS; i++)
        launch(&channels[i]);
    /* A thread that is adopting a new link, or moving tags to another lane, has more in hand. */
    run_channels(CHANNELS, WARM_UP);

    pthread_t victim;
    CHECK(pthread_create(&victim, nullptr, run_victim, nullptr) == 0);
    int beside_a_poller = size == 1 || transport_is("shm") ? CHANNELS - 1 : 0;
    int freezes = 0, while_starting = 0;
    for (double end = now() + (full ? 10 : 0.7); freezes < 20 || now() < end; freezes++) {
        wanted = true;
        CHECK(sem_wait(&parked) == 0);
        while_starting += parked_while_starting;
        call_on_shared_lane(freezes);
        run_channels(parked_while_starting ? CHANNELS : beside_a_poller, 1);
        sem_post(&thawed);
        end_on_shared_lane(freezes);
    }
    ending = true;
    CHECK(pthread_join(victim, nullptr) == 0);
    for (int i = 0; i < CHANNELS; i++)
        close_channel(&channels[i]);
    printf("%d freezes, %d of them in calls that start operations\n", freezes, while_starting);
}

/* ---- Calls that share more than a lane ---- */

enum { COPIED = 3, COPIED_BYTES = COPIED * (LONGEST * sizeof(int) + MPI_BSEND_OVERHEAD) };

struct copier {
    int tag;
    MPI_Request flush, receives[COPIED];
    int out[LONGEST], in[COPIED][LONGEST];
};

static void ignore_error(MPI_Comm *, int *, ...)
{
}

/* It calls nothing that blocks. The messages are too long to leave before their receives. */
static void start_copies(struct copier *self, int serial)
{
    MPI_Request request;
    ramp(self->out, LONGEST, serial);
    CHECK(MPI_Ibsend(self->out, LONGEST, MPI_INT, 0, self->tag, shared, &request) == MPI_SUCCESS);
    MPI_Request_free(&request);
    ramp(self->out, LONGEST, serial + 1);
    MPI_Bsend_init(self->out, LONGEST, MPI_INT, 0, self->tag, shared, &request);
    CHECK(MPI_Start(&request) == MPI_SUCCESS);
    MPI_Request_free(&request);
    ramp(self->out, LONGEST, serial + 2);
    MPI_Isendrecv_replace(self->out, LONGEST, MPI_INT, 0, self->tag, 0, UNUSED_TAG, shared,
                          &request);
    MPI_Cancel(&request);
    MPI_Request_free(&request);

    MPI_Buffer_iflush(&self->flush);
    for (int i = 0, done; i < 20; i++) {
        MPI_Test(&self->flush, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
    }
    CHECK(MPI_Isend(nullptr, 0, MPI_INT, size, 0, shared, &request) != MPI_SUCCESS);
    for (int i = 0; i < COPIED; i++)
        MPI_Irecv(self->in[i], LONGEST, MPI_INT, 0, self->tag, shared, &self->receives[i]);
}

static void end_copies(struct copier *self, int serial)
{
    MPI_Waitall(COPIED, self->receives, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COPIED; i++)
        CHECK(is_ramp(self->in[i], LONGEST, serial + i));
    MPI_Wait(&self->flush, MPI_STATUS_IGNORE);
}

/* The last use of a freed communicator. */
static MPI_Request hold_freed_communicator(MPI_Comm parent)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(parent, &comm);
    MPI_Recv_init(nullptr, 0, MPI_INT, 0, 0, comm, &request);
    MPI_Comm_free(&comm);
    return request;
}

static void *run_copying_victim(void *unused)
{
    static struct copier self = {.tag = VICTIM_TAG};
    uint64_t random = (uint64_t)getpid();
    become_victim();
    for (int serial = 0; !ending; serial++) {
        if (atomic_exchange(&wanted, false))
            set_timer(1000 + below(&random, 200000));
        start_copies(&self, serial);
        end_copies(&self, serial);
        for (int i = 0; i < 10; i++) {
            MPI_Request request = hold_freed_communicator(MPI_COMM_SELF);
            MPI_Request_free(&request);
        }
    }
    timer_delete(timer);
    return unused;
}

static void freeze_among_copies(void)
{
    static struct copier self = {.tag = NEIGHBOUR_TAG};
    static char memory[2 * COPIED_BYTES];
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(ignore_error, &handler);
    MPI_Comm_set_errhandler(shared, handler);
    MPI_Errhandler_free(&handler);
    MPI_Buffer_attach(memory, sizeof memory);

    pthread_t victim;
    ending = false;
    CHECK(pthread_create(&victim, nullptr, run_copying_victim, nullptr) == 0);
    int freezes = 0;
    for (double end = now() + (full ? 10 : 0.5); freezes < 20 || now() < end; freezes++) {
        MPI_Request holder = hold_freed_communicator(WORLD);
        wanted = true;
        CHECK(sem_wait(&parked) == 0);
        start_copies(&self, freezes);
        MPI_Request_free(&holder);
        sem_post(&thawed);
        end_copies(&self, freezes);
    }
    ending = true;
    CHECK(pthread_join(victim, nullptr) == 0);
    MPI_Buffer_detach(&(void *){nullptr}, &(int){});
    MPI_Comm_set_errhandler(shared, MPI_ERRORS_ARE_FATAL);
    printf("%d freezes among copies\n", freezes);
}

/* ---- A reaper that stops costs no room ---- */

static void *test_flushes(void *unused)
{
    become_victim();
    while (!ending) {
        if (atomic_exchange(&wanted, false))
            set_timer(20000);
        MPI_Request flush;
        MPI_Buffer_iflush(&flush);
        MPI_Test(&flush, &(int){}, MPI_STATUS_IGNORE);
        if (flush != MPI_REQUEST_NULL)
            MPI_Request_free(&flush);
    }
    timer_delete(timer);
    return unused;
}

/* The buffer holds one message. Once that is received, the next must be accepted. */
static void freeze_the_reaper(void)
{
    static int out[LONGEST], in[LONGEST];
    static char memory[sizeof out + MPI_BSEND_OVERHEAD];
    MPI_Buffer_attach(memory, sizeof memory);
    pthread_t victim;
    ending = wanted = false;
    CHECK(pthread_create(&victim, nullptr, test_flushes, nullptr) == 0);
    for (int serial = 0; serial < (full ? 1000 : 50); serial++) {
        /* With the buffer empty the victim does not poll, so it has no lane in hand. */
        wanted = true;
        CHECK(sem_wait(&parked) == 0);
        for (int i = 0; i < 3; i++) {
            MPI_Bsend(ramp(out, LONGEST, serial + i), LONGEST, MPI_INT, 0, VICTIM_TAG, shared);
            MPI_Recv(in, LONGEST, MPI_INT, 0, VICTIM_TAG, shared, MPI_STATUS_IGNORE);
            CHECK(is_ramp(in, LONGEST, serial + i));
        }
        sem_post(&thawed);
        MPI_Buffer_flush();
    }
    ending = true;
    CHECK(pthread_join(victim, nullptr) == 0);
    MPI_Buffer_detach(&(void *){nullptr}, &(int){});
}

/* ---- The first thread to sleep watches the lanes for all. Here it is parked at its post. ---- */

static void *watch(void *unused)
{
    become_victim();
    MPI_Request request;
    MPI_Irecv(nullptr, 0, MPI_INT, 0, VICTIM_TAG, shared, &request);
    set_timer(30000000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    timer_delete(timer);
    return unused;
}

static void *send_late(void *unused)
{
    sleep_ms(30);
    MPI_Send(&seed, 1, MPI_UINT64_T, 0, channels[0].tag, channels[0].comm);
    return unused;
}

static void freeze_the_watcher(void)
{
    pthread_t watcher, sender;
    CHECK(pthread_create(&watcher, nullptr, watch, nullptr) == 0);
    CHECK(sem_wait(&parked) == 0);
    CHECK(pthread_create(&sender, nullptr, send_late, nullptr) == 0);
    uint64_t value = 0;
    MPI_Recv(&value, 1, MPI_UINT64_T, 0, channels[0].tag, channels[0].comm, MPI_STATUS_IGNORE);
    CHECK(value == seed);
    sem_post(&thawed);
    MPI_Send(nullptr, 0, MPI_INT, 0, VICTIM_TAG, shared);
    CHECK(pthread_join(watcher, nullptr) == 0 && pthread_join(sender, nullptr) == 0);
}

int main(void)
{
    /* ThreadSanitizer delays a signal's handler, which then cannot tell where the thread is. */
    if (dlsym(RTLD_DEFAULT, "__tsan_init"))
        return SKIP;
    start(ANY_SIZE);
    CHECK(size <= 2);
    dl_iterate_phdr(note_code, nullptr);
    CHECK(place_count > 0);
    places[place_count++] = (struct code){(uintptr_t)syscall, 48};
    sem_init(&parked, 0, 0);
    sem_init(&thawed, 0, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = park, .sa_flags = SA_SIGINFO}, nullptr);

    /* Where tags are spread, the channels share the victim's communicator too. */
    const char *spread = getenv("WEFT_SPREAD");
    bool by_tag = spread && strcmp(spread, "always") == 0;
    MPI_Comm_dup(WORLD, &shared);
    for (int i = 0; i < CHANNELS; i++) {
        channels[i].comm = shared;
        channels[i].tag = i;
        if (!by_tag)
            MPI_Comm_dup(WORLD, &channels[i].comm);
    }
    if (rank == 0)
        freeze_at_random_points();
    else
        echo();
    if (size == 1) {
        freeze_among_copies();
        freeze_the_reaper();
        freeze_the_watcher();
    }
    for (int i = 0; i < CHANNELS && !by_tag; i++)
        MPI_Comm_free(&channels[i].comm);
    MPI_Comm_free(&shared);
    return finish();
}
