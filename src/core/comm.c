/* Nonblocking calls raise errors and release communicators, so neither takes a lock.
 *
 * A thread counts itself in `readers` while it finds an error handler and retains it. Whoever
 * replaces a handler then waits until there are none. The last release only pushes a communicator
 * on `unused`; the next call that makes or frees one closes it.
 *
 * One lock guards every name, and the making of partitioned contexts. Closing a communicator
 * replaces its handler and takes the lock after its contexts are gone, so one that was found
 * through its context stays while it is being read. */
#include "core/comm.h"

#include "core/text.h"
#include "launch/job.h"
#include "progress/stall_report.h"
#include "transports/selection.h"
#include "transports/shm/node.h"
#include "util/fatal.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define FATAL (&weft_predefined_errhandlers[WEFT_ERRORS_ARE_FATAL])

/* Errors can be raised on these before MPI_Init and after MPI_Finalize too. */
struct weft_comm weft_predefined_comms[2] = {
    [WEFT_CONTEXT_WORLD] = {.kind = WEFT_KIND_COMM, .handle = MPI_COMM_WORLD, .errhandler = FATAL},
    [WEFT_CONTEXT_SELF] = {.kind = WEFT_KIND_COMM, .handle = MPI_COMM_SELF, .errhandler = FATAL},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint readers;
static ck_stack_t unused;

static struct weft_group *peer_group(const struct weft_comm *comm)
{
    return comm->remote ? comm->remote : comm->group;
}

static bool is_compact(const struct weft_group *members)
{
    for (int rank = 0; rank < members->size; rank++)
        if (rank == WEFT_MOST_COMPACT ||
            weft_transport_to(members->processes[rank]) != &weft_shm_transport)
            return false;
    return true;
}

static bool share_node(const struct weft_group *group, int one, int other)
{
    return weft_job_node_of(group->processes[one]) == weft_job_node_of(group->processes[other]);
}

static int node_size_of(const struct weft_group *group)
{
    int size = 1;
    while (size < group->size && share_node(group, 0, size))
        size++;
    if (size == 1 || size == group->size || group->size % size != 0)
        return 0;
    for (int rank = size; rank < group->size; rank++)
        if (!share_node(group, rank, rank - rank % size))
            return 0;
    return size;
}

/* Takes over a reference to each group. */
static void set_groups(struct weft_comm *comm, struct weft_group *group, struct weft_group *remote)
{
    comm->rank = group->rank;
    comm->size = group->size;
    comm->group = group;
    comm->remote = remote;
    comm->peers = peer_group(comm)->size;
    atomic_init(&comm->references, 1);
    if (!remote) {
        comm->members = weft_group_retain(group);
    } else if (group->processes[0] < remote->processes[0]) {
        comm->members = weft_group_join(group, remote);
        comm->first_peer = group->size;
    } else {
        comm->members = weft_group_join(remote, group);
        comm->first = remote->size;
    }
    comm->is_compact = is_compact(comm->members);
    comm->node_size = remote ? 0 : node_size_of(group);
}

struct weft_comm *weft_comm_open(struct weft_comm *comm, uint64_t id)
{
    comm->id = id;
    comm->context = weft_context_create(id, comm->rank, peer_group(comm)->processes, comm);
    comm->internal = weft_context_create(id + WEFT_CONTEXT_INTERNAL, comm->members->rank,
                                         comm->members->processes, comm);
    return comm;
}

struct weft_context *weft_comm_partitioned_context(struct weft_comm *comm)
{
    pthread_mutex_lock(&lock);
    if (!comm->partitioned)
        comm->partitioned = weft_context_create(comm->id + WEFT_CONTEXT_PARTITIONED, comm->rank,
                                                peer_group(comm)->processes, comm);
    pthread_mutex_unlock(&lock);
    return comm->partitioned;
}

static void close_comm(struct weft_comm *comm)
{
    struct weft_context *contexts[] = {comm->partitioned, comm->internal, comm->context};
    for (size_t index = 0; index < weft_length_of(contexts); index++)
        if (contexts[index])
            weft_context_destroy(contexts[index]);
    weft_comm_set_errhandler(comm, FATAL);
    pthread_mutex_lock(&lock);
    free(comm->name);
    comm->name = nullptr;
    pthread_mutex_unlock(&lock);
    weft_group_release(comm->group);
    weft_group_release(comm->members);
    if (comm->remote)
        weft_group_release(comm->remote);
    weft_topology_release(comm->topology);
    /* Relaxed: no other thread has the communicator any more. */
    free(atomic_exchange_explicit(&comm->send_buffer, nullptr, memory_order_relaxed));
}

static void free_unused(void)
{
    for (ck_stack_entry_t *entry = weft_stack_take(&unused), *next; entry; entry = next) {
        next = entry->next;
        struct weft_comm *comm = weft_container_of(entry, struct weft_comm, unused);
        close_comm(comm);
        weft_object_free(comm);
    }
}

/* With the lock held, or as a reader. Null from the last release on. */
static struct weft_comm *find_comm(uint64_t id)
{
    struct weft_comm *comm = weft_context_find_owner(id);
    /* Relaxed: a look-up that races with the release may see either value. */
    return comm && atomic_load_explicit(&comm->references, memory_order_relaxed) ? comm : nullptr;
}

static struct weft_group *consecutive_processes(int first, int size)
{
    int *processes = weft_allocate_zeroed(size, sizeof *processes);
    for (int rank = 0; rank < size; rank++)
        processes[rank] = first + rank;
    return weft_group_create(processes, size);
}

/* The id is the same on every rank, and tells unnamed communicators apart. */
static struct weft_context_label label_context(uint64_t id, int process)
{
    struct weft_context_label label = {.rank = MPI_UNDEFINED};
    id &= ~(uint64_t)WEFT_CONTEXT_PARTITIONED;
    pthread_mutex_lock(&lock);
    const struct weft_comm *comm = find_comm(id);
    if (comm && comm->name && comm->name[0])
        snprintf(label.name, sizeof label.name, "%s", comm->name);
    else
        snprintf(label.name, sizeof label.name, "%s communicator %#" PRIx64,
                 comm ? "unnamed" : "freed or future", id);
    if (comm && process != WEFT_NO_PROCESS)
        label.rank = weft_group_find(peer_group(comm), process);
    pthread_mutex_unlock(&lock);
    return label;
}

void weft_comms_start(void)
{
    weft_context_labeller = label_context;
    set_groups(weft_comm_world, consecutive_processes(0, weft_job.size), nullptr);
    set_groups(weft_comm_self, consecutive_processes(weft_job.rank, 1), nullptr);
    weft_comm_open(weft_comm_world, WEFT_CONTEXT_WORLD);
    weft_comm_open(weft_comm_self, WEFT_CONTEXT_SELF);
    weft_comm_set_name(weft_comm_world, "MPI_COMM_WORLD");
    weft_comm_set_name(weft_comm_self, "MPI_COMM_SELF");
}

void weft_comms_stop(void)
{
    free_unused();
    close_comm(weft_comm_self);
    close_comm(weft_comm_world);
}

struct weft_comm *weft_comm_create(struct weft_comm *parent, struct weft_group *group,
                                   struct weft_group *remote)
{
    free_unused();
    struct weft_comm *comm = weft_allocate_lines(sizeof *comm);
    comm->kind = WEFT_KIND_COMM;
    comm->handle = (MPI_Comm)comm;
    atomic_init(&comm->errhandler, weft_comm_get_errhandler(parent));
    set_groups(comm, weft_group_retain(group), remote ? weft_group_retain(remote) : nullptr);
    return comm;
}

void weft_comm_retain(struct weft_comm *comm)
{
    if (!weft_handle_is_predefined(comm->handle))
        weft_reference_take(&comm->references);
}

void weft_comm_release(struct weft_comm *comm)
{
    if (weft_handle_is_predefined(comm->handle) || !weft_reference_drop(&comm->references))
        return;
    comm->kind = WEFT_KIND_FREED;
    weft_stack_push(&unused, &comm->unused);
}

void weft_comm_free(struct weft_comm *comm)
{
    weft_comm_release(comm);
    free_unused();
}

static void start_reading(void)
{
    /* Acquire: pairs with await_readers(). If that came first, this sees what was replaced. */
    atomic_fetch_add_explicit(&readers, 1, memory_order_acquire);
}

static struct weft_errhandler *finish_reading(struct weft_comm *comm)
{
    /* Acquire: pairs with the exchange in weft_comm_set_errhandler(). */
    struct weft_errhandler *errhandler =
        weft_errhandler_retain(atomic_load_explicit(&comm->errhandler, memory_order_acquire));
    /* Release: pairs with await_readers(). */
    atomic_fetch_sub_explicit(&readers, 1, memory_order_release);
    return errhandler;
}

static void await_readers(void)
{
    /* It writes, so that a reader that it misses is ordered after it. */
    while (atomic_fetch_add_explicit(&readers, 0, memory_order_acq_rel) > 0)
        sched_yield();
}

struct weft_errhandler *weft_comm_get_errhandler(struct weft_comm *comm)
{
    start_reading();
    return finish_reading(comm);
}

struct weft_errhandler *weft_comm_find_errhandler(uint64_t id, MPI_Comm *handle)
{
    start_reading();
    struct weft_comm *comm = id == WEFT_CONTEXT_SELF ? nullptr : find_comm(id);
    if (!comm)
        comm = weft_comm_self;
    *handle = comm->handle;
    return finish_reading(comm);
}

void weft_comm_set_errhandler(struct weft_comm *comm, struct weft_errhandler *errhandler)
{
    /* Pairs with finish_reading(), and with the exchange that installed the old one. */
    struct weft_errhandler *old = atomic_exchange_explicit(
        &comm->errhandler, weft_errhandler_retain(errhandler), memory_order_acq_rel);
    await_readers();
    weft_errhandler_release(old);
}

int weft_comm_get_name(struct weft_comm *comm, char *name)
{
    pthread_mutex_lock(&lock);
    int length = weft_text_copy(name, MPI_MAX_OBJECT_NAME, comm->name ? comm->name : "");
    pthread_mutex_unlock(&lock);
    return length;
}

void weft_comm_set_name(struct weft_comm *comm, const char *name)
{
    pthread_mutex_lock(&lock);
    free(comm->name);
    comm->name = weft_text_duplicate(name, MPI_MAX_OBJECT_NAME);
    pthread_mutex_unlock(&lock);
}
