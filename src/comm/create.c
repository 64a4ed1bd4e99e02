#include "comm/create.h"

#include "coll/coll.h"
#include "core/error.h"
#include "datatype/datatype.h"
#include "util/fatal.h"

#include <stdlib.h>

static uint64_t draw_id_if_first(int rank)
{
    return rank == 0 ? weft_context_draw_id() : 0;
}

int weft_comm_derive(struct weft_comm *parent, struct weft_group *group, struct weft_comm **made)
{
    uint64_t id = draw_id_if_first(parent->rank);
    int code = weft_coll_bcast(&id, 1, weft_datatype_from_handle(MPI_UINT64_T), 0, parent);
    *made = code || group->rank == MPI_UNDEFINED ? NULL : weft_comm_create(parent, group, id);
    return code;
}

int weft_comm_duplicate(struct weft_comm *parent, struct weft_comm **made)
{
    int code = weft_comm_derive(parent, parent->group, made);
    struct weft_comm *copy = *made;
    if (!copy)
        return code;
    code = weft_attributes_copy(&parent->attributes, weft_comm_handle(parent), &copy->attributes);
    if (code) {
        weft_attributes_delete_all(&copy->attributes, weft_comm_handle(copy));
        weft_comm_release(copy);
        *made = NULL;
    }
    return code;
}

/* ---- Among the members of a group, who cannot use the parent's collectives ---- */

static void finish(struct weft_request *request, int *code)
{
    if (request) {
        weft_request_wait(request);
        if (request->outcome.fault == WEFT_FAULT_DAMAGED)
            *code = weft_error_damaged(request);
        weft_request_release(request);
    }
}

static int rank_in_parent(struct weft_comm *parent, const struct weft_group *group, long rank)
{
    return weft_group_find(parent->group, group->processes[rank]);
}

int weft_comm_derive_among(struct weft_comm *parent, struct weft_group *group, int tag,
                           struct weft_comm **made)
{
    uint64_t id = draw_id_if_first(group->rank);
    struct weft_buffer buffer = {.base = &id, .bytes = sizeof id};
    int code = MPI_SUCCESS;
    /* In each round, the first `informed` members tell as many more. */
    for (long rank = group->rank, informed = 1; informed < group->size; informed *= 2) {
        if (rank < informed && rank + informed < group->size)
            finish((code ? weft_send_start_damaged
                         : weft_send_start)(parent->internal, &buffer,
                                            rank_in_parent(parent, group, rank + informed), tag),
                   &code);
        else if (rank >= informed && rank < 2 * informed)
            finish(weft_receive_start(parent->internal, &buffer,
                                      rank_in_parent(parent, group, rank - informed), tag),
                   &code);
    }
    if (!code && group->size > 1)
        code = weft_error_check_network(parent->id);
    *made = code ? NULL : weft_comm_create(parent, group, id);
    return code;
}

/* ---- Splitting ---- */

struct ballot {
    uint64_t id; /* rank 0's serves every color */
    int color;
    int key;
};

struct position {
    int key;
    int rank;
};

static int by_key_and_rank(const void *left, const void *right)
{
    const struct position *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static struct weft_group *group_of_color(struct weft_group *parent, const struct ballot *ballots,
                                         int color)
{
    struct position *positions = weft_allocate_zeroed(parent->size, sizeof *positions);
    int size = 0;
    for (int rank = 0; rank < parent->size; rank++)
        if (ballots[rank].color == color)
            positions[size++] = (struct position){ballots[rank].key, rank};
    qsort(positions, size, sizeof *positions, by_key_and_rank);

    int *processes = weft_allocate_zeroed(size, sizeof *processes);
    for (int rank = 0; rank < size; rank++)
        processes[rank] = parent->processes[positions[rank].rank];
    free(positions);
    return weft_group_create(processes, size);
}

int weft_comm_split(struct weft_comm *parent, int color, int key, struct weft_comm **made)
{
    struct ballot own = {draw_id_if_first(parent->rank), color, key};
    struct ballot *ballots = weft_allocate_zeroed(parent->size, sizeof *ballots);
    struct weft_datatype *byte = weft_datatype_from_handle(MPI_BYTE);
    int code = weft_coll_allgather(&own, sizeof own, byte, ballots, sizeof own, byte, parent);
    *made = NULL;
    if (!code && color != MPI_UNDEFINED) {
        struct weft_group *group = group_of_color(parent->group, ballots, color);
        *made = weft_comm_create(parent, group, ballots[0].id);
        weft_group_release(group);
    }
    free(ballots);
    return code;
}
