/* Partitioned sends and receives.
 *
 * A send is matched once, by its terms, which it sends with the program's tag when it is made. In
 * each round it then sends runs of partitions that are ready, each as a place and then the bytes,
 * on two tags of its own. Places are in bytes, so the two sides may partition differently.
 *
 * Each side is a routine. The program's threads reach it only by calls, but for the words that say
 * which partitions are ready, or have arrived. */
#pragma once

#include "core/comm.h"
#include "datatype/datatype.h"
#include "p2p/handle.h"
#include "progress/routine.h"

struct weft_partitions {
    void *base;
    int count;
    MPI_Count items; /* in each */
    struct weft_datatype *datatype;
};

MPI_Request weft_partitioned_send_create(struct weft_partitions partitions, int destination,
                                         int tag, struct weft_comm *comm);
MPI_Request weft_partitioned_receive_create(struct weft_partitions partitions, int source, int tag,
                                            struct weft_comm *comm);

/* These check their arguments, and return an error code. The range is inclusive. */
int weft_partitions_ready(MPI_Request handle, int low, int high);
int weft_partition_arrived(MPI_Request handle, int partition, int *flag);

/* ---- What the two sides share ---- */

struct weft_partitioned_terms {
    uint64_t bytes;
    int64_t place_tag; /* that of the bytes is one less */
};

struct weft_run_place {
    uint64_t offset, bytes;
};

/* The first member of each side's object. */
struct weft_partitioned {
    struct weft_operation operation;
    struct weft_comm *comm;
    struct weft_context *context;
    struct weft_partitions partitions;
    size_t partition_bytes;
    int peer;
    struct weft_request *signal; /* of the last round that was started, until it is stopped */

    /* A call of the first starts a round. One of the second frees the object, once it is idle. */
    alignas(WEFT_CACHE_LINE) struct weft_routine routine;
    struct weft_routine closer;
    bool is_running, is_closed;
    size_t transfers; /* under way */
    struct weft_partitioned_terms terms;
};

static inline struct weft_partitioned *weft_partitioned_of(struct weft_operation *operation)
{
    return weft_container_of(operation, struct weft_partitioned, operation);
}

/* Zeroed memory for an object of that many bytes, with its first member set. */
void *weft_partitioned_create(size_t bytes, const struct weft_operation_kind *kind,
                              void (*resume)(struct weft_routine *, struct weft_request *),
                              struct weft_partitions partitions, int peer, struct weft_comm *comm);

/* Null, with the error recorded, unless the request is of that kind and has those partitions. */
struct weft_partitioned *weft_partitioned_check(MPI_Request handle,
                                                const struct weft_operation_kind *kind,
                                                const char *name, int low, int high, int *code);

/* For the kinds. */
bool weft_partitioned_test(struct weft_operation *operation, struct weft_request **awaited);
int weft_partitioned_start(struct weft_operation *operation);
void weft_partitioned_stop(struct weft_operation *operation);
int weft_partitioned_free(struct weft_operation *operation);

/* The routine's last act each time it is resumed: ends the round if that is over, or frees the
 * object if that is due. */
void weft_partitioned_settle(struct weft_partitioned *self, bool has_all);
