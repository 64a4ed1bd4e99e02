/* Groups. No call takes more than n log n time in the sizes of its groups. */
#include "api/api.h"
#include "api/check.h"
#include "util/fatal.h"

#include <stdlib.h>

int weft_api_group_size(struct weft_group *group, int *size)
{
    *size = group->size;
    return MPI_SUCCESS;
}

int weft_api_group_rank(struct weft_group *group, int *rank)
{
    *rank = group->rank;
    return MPI_SUCCESS;
}

int weft_api_group_translate_ranks(struct weft_group *group1, int n, const int ranks1[],
                                   struct weft_group *group2, int ranks2[])
{
    for (int i = 0; i < n; i++) {
        if (ranks1[i] == MPI_PROC_NULL) {
            ranks2[i] = MPI_PROC_NULL;
            continue;
        }
        int code = weft_check_rank("rank", ranks1[i], group1->size);
        if (code)
            return code;
        ranks2[i] = weft_group_find(group2, group1->processes[ranks1[i]]);
    }
    return MPI_SUCCESS;
}

int weft_api_group_compare(struct weft_group *group1, struct weft_group *group2, int *result)
{
    *result = weft_group_compare(group1, group2);
    return MPI_SUCCESS;
}

int weft_api_group_free(MPI_Group *group)
{
    struct weft_group *object;
    int code = weft_check_group("group", *group, &object);
    if (code)
        return code;
    weft_group_release(object);
    *group = MPI_GROUP_NULL;
    return MPI_SUCCESS;
}

/* ---- Set operations ---- */

enum membership { OUTSIDE, INSIDE };

/* A group of all of `first`, and then the members of `rest` that are inside or outside `other`. */
static int combine(const struct weft_group *first, const struct weft_group *rest,
                   enum membership wanted, struct weft_group *other, MPI_Group *newgroup)
{
    int *processes = weft_allocate_zeroed((size_t)first->size + rest->size, sizeof *processes);
    int size = 0;
    for (int rank = 0; rank < first->size; rank++)
        processes[size++] = first->processes[rank];
    for (int rank = 0; rank < rest->size; rank++) {
        int process = rest->processes[rank];
        if ((weft_group_find(other, process) == MPI_UNDEFINED ? OUTSIDE : INSIDE) == wanted)
            processes[size++] = process;
    }
    *newgroup = weft_group_handle(weft_group_create(processes, size));
    return MPI_SUCCESS;
}

int weft_api_group_union(struct weft_group *group1, struct weft_group *group2, MPI_Group *newgroup)
{
    return combine(group1, group2, OUTSIDE, group1, newgroup);
}

int weft_api_group_intersection(struct weft_group *group1, struct weft_group *group2,
                                MPI_Group *newgroup)
{
    return combine(&weft_group_empty, group1, INSIDE, group2, newgroup);
}

int weft_api_group_difference(struct weft_group *group1, struct weft_group *group2,
                              MPI_Group *newgroup)
{
    return combine(&weft_group_empty, group1, OUTSIDE, group2, newgroup);
}

/* ---- Subgroups by rank ---- */

/* Distinct members of a group, in the order they were named. After an error it takes no more. */
struct selection {
    const struct weft_group *group;
    bool *named; /* by rank */
    int *processes;
    int size;
    int error;
};

static struct selection start_selection(const struct weft_group *group)
{
    return (struct selection){.group = group,
                              .named = weft_allocate_zeroed(group->size, sizeof(bool)),
                              .processes = weft_allocate_zeroed(group->size, sizeof(int))};
}

static void select_rank(struct selection *selection, int rank)
{
    selection->error = weft_check_rank("rank", rank, selection->group->size);
    if (selection->error)
        return;
    if (selection->named[rank]) {
        selection->error = weft_error(MPI_ERR_RANK, "rank %d is named twice", rank);
        return;
    }
    selection->named[rank] = true;
    selection->processes[selection->size++] = selection->group->processes[rank];
}

static struct selection select_ranks(const struct weft_group *group, int n, const int ranks[])
{
    struct selection selection = start_selection(group);
    for (int i = 0; i < n && !selection.error; i++)
        select_rank(&selection, ranks[i]);
    return selection;
}

static struct selection select_ranges(const struct weft_group *group, int n, int ranges[][3])
{
    struct selection selection = start_selection(group);
    for (int i = 0; i < n && !selection.error; i++) {
        long first = ranges[i][0], last = ranges[i][1], stride = ranges[i][2];
        if (stride == 0 || (last - first) * stride < 0) {
            selection.error = weft_error(
                MPI_ERR_ARG, "a stride of %ld does not lead from %ld to %ld", stride, first, last);
            break;
        }
        for (long step = 0; step <= (last - first) / stride && !selection.error; step++)
            select_rank(&selection, (int)(first + step * stride));
    }
    return selection;
}

/* A group of the members inside or outside the selection, which this consumes. */
static int finish_selection(struct selection selection, enum membership wanted, MPI_Group *newgroup)
{
    if (wanted == OUTSIDE) {
        selection.size = 0;
        for (int rank = 0; rank < selection.group->size; rank++)
            if (!selection.named[rank])
                selection.processes[selection.size++] = selection.group->processes[rank];
    }
    free(selection.named);
    if (selection.error)
        free(selection.processes);
    else
        *newgroup = weft_group_handle(weft_group_create(selection.processes, selection.size));
    return selection.error;
}

int weft_api_group_incl(struct weft_group *group, int n, const int ranks[], MPI_Group *newgroup)
{
    return finish_selection(select_ranks(group, n, ranks), INSIDE, newgroup);
}

int weft_api_group_excl(struct weft_group *group, int n, const int ranks[], MPI_Group *newgroup)
{
    return finish_selection(select_ranks(group, n, ranks), OUTSIDE, newgroup);
}

int weft_api_group_range_incl(struct weft_group *group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return finish_selection(select_ranges(group, n, ranges), INSIDE, newgroup);
}

int weft_api_group_range_excl(struct weft_group *group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return finish_selection(select_ranges(group, n, ranges), OUTSIDE, newgroup);
}
