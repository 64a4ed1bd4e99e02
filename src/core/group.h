/* Ordered sets of the job's processes. They are immutable, and shared by reference. */
#pragma once

#include "core/object.h"

#include <mpi.h>
#include <stddef.h>

struct weft_group {
    enum weft_kind kind;
    int size;
    int rank; /* of this process, or MPI_UNDEFINED */
    atomic_long references;
    int *processes;                          /* each member's rank in the job */
    _Atomic(struct weft_member *) directory; /* sorted by process; made by the first search */
};

extern struct weft_group weft_group_empty;

static inline struct weft_group *weft_group_from_handle(MPI_Group handle)
{
    if (!weft_handle_is_predefined(handle))
        return weft_object_from_handle(handle, WEFT_KIND_GROUP);
    return handle == MPI_GROUP_EMPTY ? &weft_group_empty : nullptr;
}

static inline MPI_Group weft_group_handle(struct weft_group *group)
{
    return group == &weft_group_empty ? MPI_GROUP_EMPTY : (MPI_Group)group;
}

/* Takes over `processes`, which came from weft_allocate() and holds no process twice. */
struct weft_group *weft_group_create(int *processes, int size);

/* The members of both, which have none in common. */
struct weft_group *weft_group_join(const struct weft_group *first, const struct weft_group *second);

struct weft_group *weft_group_retain(struct weft_group *group);
void weft_group_release(struct weft_group *group);

/* The rank of `process` in the group, or MPI_UNDEFINED. Takes logarithmic time. */
int weft_group_find(struct weft_group *group, int process);

/* The rank of the first member that is not also in `other`, or MPI_UNDEFINED. */
int weft_group_find_outsider(const struct weft_group *group, struct weft_group *other);

/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int weft_group_compare(struct weft_group *first, struct weft_group *second);
