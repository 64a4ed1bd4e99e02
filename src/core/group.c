#include "core/group.h"

#include "launch/job.h"
#include "util/fatal.h"
#include "util/install.h"

#include <stdlib.h>
#include <string.h>

struct weft_member {
    int process;
    int rank;
};

struct weft_group weft_group_empty = {.kind = WEFT_KIND_GROUP, .rank = MPI_UNDEFINED};

struct weft_group *weft_group_create(int *processes, int size)
{
    if (size == 0) {
        free(processes);
        return &weft_group_empty;
    }
    struct weft_group *group = weft_allocate(sizeof *group);
    *group = (struct weft_group){.kind = WEFT_KIND_GROUP,
                                 .size = size,
                                 .rank = MPI_UNDEFINED,
                                 .references = 1,
                                 /* The maker may have allowed for more members. */
                                 .processes = weft_reallocate(processes, size, sizeof *processes)};
    for (int rank = 0; rank < size; rank++)
        if (group->processes[rank] == weft_job.rank)
            group->rank = rank;
    return group;
}

struct weft_group *weft_group_join(const struct weft_group *first, const struct weft_group *second)
{
    int size = first->size + second->size;
    int *processes = weft_allocate_zeroed(size, sizeof *processes);
    for (int rank = 0; rank < size; rank++)
        processes[rank] =
            rank < first->size ? first->processes[rank] : second->processes[rank - first->size];
    return weft_group_create(processes, size);
}

struct weft_group *weft_group_retain(struct weft_group *group)
{
    if (group != &weft_group_empty)
        weft_reference_take(&group->references);
    return group;
}

void weft_group_release(struct weft_group *group)
{
    if (group == &weft_group_empty || !weft_reference_drop(&group->references))
        return;
    /* Relaxed: the drop has acquired every other holder's writes. */
    free(atomic_load_explicit(&group->directory, memory_order_relaxed));
    free(group->processes);
    weft_object_free(group);
}

static int by_process(const void *left, const void *right)
{
    return ((const struct weft_member *)left)->process -
           ((const struct weft_member *)right)->process;
}

/* Threads may race to make the directory. Acquire: pairs with the winner's installing it. */
static const struct weft_member *directory_of(struct weft_group *group)
{
    struct weft_member *published = atomic_load_explicit(&group->directory, memory_order_acquire);
    if (published)
        return published;
    struct weft_member *made = weft_allocate_zeroed(group->size, sizeof *made);
    for (int rank = 0; rank < group->size; rank++)
        made[rank] = (struct weft_member){group->processes[rank], rank};
    qsort(made, group->size, sizeof *made, by_process);
    return weft_install_or_free(&group->directory, made);
}

int weft_group_find(struct weft_group *group, int process)
{
    if (group->size == 0)
        return MPI_UNDEFINED;
    if (process < group->size && group->processes[process] == process)
        return process;
    struct weft_member key = {.process = process};
    const struct weft_member *member =
        bsearch(&key, directory_of(group), group->size, sizeof key, by_process);
    return member ? member->rank : MPI_UNDEFINED;
}

int weft_group_find_outsider(const struct weft_group *group, struct weft_group *other)
{
    for (int rank = 0; rank < group->size; rank++)
        if (weft_group_find(other, group->processes[rank]) == MPI_UNDEFINED)
            return rank;
    return MPI_UNDEFINED;
}

int weft_group_compare(struct weft_group *first, struct weft_group *second)
{
    if (first->size != second->size)
        return MPI_UNEQUAL;
    size_t bytes = (size_t)first->size * sizeof *first->processes;
    if (first == second || memcmp(first->processes, second->processes, bytes) == 0)
        return MPI_IDENT;
    return weft_group_find_outsider(first, second) == MPI_UNDEFINED ? MPI_SIMILAR : MPI_UNEQUAL;
}
