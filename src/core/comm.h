/* Communicators. Calls that communicate only read them; the few fields that change are set
 * through functions, which any thread may call. */
#pragma once

#include "core/attribute.h"
#include "core/errhandler.h"
#include "core/group.h"
#include "core/object.h"
#include "core/topology.h"
#include "progress/engine.h"
#include "util/compiler.h"

#include <mpi.h>

enum { WEFT_MOST_COMPACT = 8 };

struct weft_comm {
    /* Constant, and on a cache line that nothing writes. */
    enum weft_kind kind;
    int rank;
    int size;
    int peers;                     /* how many ranks a message may be addressed to */
    struct weft_context *context;  /* the program's messages */
    struct weft_context *internal; /* the library's, among `members` */
    uint64_t id;                   /* of `context` */
    struct weft_group *group;
    struct weft_group *remote; /* null in an intracommunicator */
    MPI_Comm handle;           /* or that of the window which it serves */

    /* Constant too. */
    alignas(WEFT_CACHE_LINE) struct weft_group *members; /* of both groups, in an agreed order */
    int first, first_peer;                               /* where each group starts in that */
    struct weft_topology *topology;                      /* or null */
    bool is_compact; /* its members are few, and all linked by shared memory */
    int node_size;   /* if its ranks fill several nodes in order, with as many on each; or zero */

    /* For collective calls, which the program makes one at a time. */
    unsigned nonblocking_calls, persistent_calls;

    atomic_long references;
    struct weft_context *partitioned; /* made on first use */
    atomic_uint partitioned_sends;
    _Atomic(struct weft_errhandler *) errhandler;
    char *name;
    atomic_uint assertions; /* a bit for each of the standard's mpi_assert_ hints */
    struct weft_attributes attributes;
    _Atomic(struct weft_send_buffer *) send_buffer; /* made at the first attach */
    ck_stack_entry_t unused;                        /* after the last release */
};

/* Indexed by context id. */
extern struct weft_comm weft_predefined_comms[2];

#define weft_comm_world (&weft_predefined_comms[WEFT_CONTEXT_WORLD])
#define weft_comm_self (&weft_predefined_comms[WEFT_CONTEXT_SELF])

static inline struct weft_comm *weft_comm_from_handle(MPI_Comm handle)
{
    if (weft_likely(handle == MPI_COMM_WORLD))
        return weft_comm_world;
    if (weft_unlikely(weft_handle_is_predefined(handle)))
        return handle == MPI_COMM_SELF ? weft_comm_self : nullptr;
    return weft_object_from_handle(handle, WEFT_KIND_COMM);
}

static inline MPI_Comm weft_comm_handle(const struct weft_comm *comm)
{
    return comm ? comm->handle : MPI_COMM_NULL;
}

/* Open and close MPI_COMM_WORLD and MPI_COMM_SELF, while the engine runs. */
void weft_comms_start(void);
void weft_comms_stop(void);

/* Both are local. The first retains `group`, which includes this process, and `remote`, which is
 * null for an intracommunicator, and inherits the error handler of `parent`. The result carries no
 * messages until it is opened, with an id that its members have agreed on. */
struct weft_comm *weft_comm_create(struct weft_comm *parent, struct weft_group *group,
                                   struct weft_group *remote);
struct weft_comm *weft_comm_open(struct weft_comm *comm, uint64_t id);

struct weft_context *weft_comm_partitioned_context(struct weft_comm *comm);

static inline int weft_comm_indegree(const struct weft_comm *comm)
{
    return comm->topology ? comm->topology->sources.count : 0;
}

static inline int weft_comm_outdegree(const struct weft_comm *comm)
{
    return comm->topology ? comm->topology->destinations.count : 0;
}

static inline bool weft_comm_is_root(const struct weft_comm *comm, int root)
{
    return root == (comm->remote ? MPI_ROOT : comm->rank);
}

/* For what outlives a call, such as a persistent request. The contexts last until the last release.
 * Neither waits for another thread. */
void weft_comm_retain(struct weft_comm *comm);
void weft_comm_release(struct weft_comm *comm);

/* A release for calls that may wait, which also frees every communicator that is now unused. */
void weft_comm_free(struct weft_comm *comm);

/* The caller releases the result. */
struct weft_errhandler *weft_comm_get_errhandler(struct weft_comm *comm);
void weft_comm_set_errhandler(struct weft_comm *comm, struct weft_errhandler *errhandler);

/* For a communicator that another thread may be freeing: the handler and the handle of the one with
 * this context id, or else of MPI_COMM_SELF. The caller releases the result. */
struct weft_errhandler *weft_comm_find_errhandler(uint64_t id, MPI_Comm *handle);

/* `name` holds MPI_MAX_OBJECT_NAME bytes. Returns the length. */
int weft_comm_get_name(struct weft_comm *comm, char *name);
void weft_comm_set_name(struct weft_comm *comm, const char *name);
