#include "comm/create.h"

#include "coll/algorithms.h"
#include "coll/coll.h"
#include "util/fatal.h"

#include <stdlib.h>

static uint64_t draw_id_if_first(int rank)
{
    return rank == 0 ? weft_context_draw_id() : 0;
}

void weft_emit_new_id(struct weft_schedule *schedule, uint64_t *id)
{
    *id = draw_id_if_first(schedule->rank);
    weft_emit_bcast(schedule, weft_bytes_at(id, 0, sizeof *id), 0);
}

static int agree_on_id(struct weft_comm *parent, uint64_t *id)
{
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, parent);
    weft_emit_new_id(&schedule, id);
    return weft_schedule_end(&schedule);
}

int weft_comm_derive(struct weft_comm *parent, struct weft_group *group, struct weft_comm **made)
{
    uint64_t id;
    int code = agree_on_id(parent, &id);
    *made = code || group->rank == MPI_UNDEFINED
                ? nullptr
                : weft_comm_open(weft_comm_create(parent, group, nullptr), id);
    return code;
}

int weft_comm_derive_first(struct weft_comm *parent, int size, struct weft_comm **made)
{
    struct weft_group *group =
        size == parent->size
            ? weft_group_retain(parent->group)
            : weft_group_create(weft_topology_array(parent->group->processes, size), size);
    int code = weft_comm_derive(parent, group, made);
    weft_group_release(group);
    return code;
}

int weft_comm_copy(struct weft_comm *parent, struct weft_comm **made)
{
    struct weft_comm *copy = *made = weft_comm_create(parent, parent->group, parent->remote);
    copy->topology = weft_topology_retain(parent->topology);
    int code =
        weft_attributes_copy(&parent->attributes, weft_comm_handle(parent), &copy->attributes);
    if (code) {
        weft_attributes_delete_all(&copy->attributes, weft_comm_handle(copy));
        weft_comm_release(copy);
        *made = nullptr;
    }
    return code;
}

int weft_comm_duplicate(struct weft_comm *parent, struct weft_comm **made)
{
    uint64_t id;
    *made = nullptr;
    int code = agree_on_id(parent, &id);
    if (!code && !(code = weft_comm_copy(parent, made)))
        weft_comm_open(*made, id);
    return code;
}

/* ---- Among the members of a group, who cannot use the parent's collectives ---- */

static int rank_in_parent(struct weft_comm *parent, const struct weft_group *group, long rank)
{
    return weft_group_find(parent->group, group->processes[rank]);
}

int weft_comm_derive_among(struct weft_comm *parent, struct weft_group *group, int tag,
                           struct weft_comm **made)
{
    uint64_t id = draw_id_if_first(group->rank);
    struct weft_buffer buffer = weft_bytes_at(&id, 0, sizeof id);
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, parent);
    schedule.tag = tag;
    /* In each round, the first `informed` members tell as many more. */
    for (long rank = group->rank, informed = 1; informed < group->size; informed *= 2) {
        if (rank < informed && rank + informed < group->size)
            weft_schedule_send(&schedule, buffer, rank_in_parent(parent, group, rank + informed));
        else if (rank >= informed && rank < 2 * informed)
            weft_schedule_receive(&schedule, buffer,
                                  rank_in_parent(parent, group, rank - informed));
        weft_schedule_fence(&schedule);
    }
    int code = weft_schedule_end(&schedule);
    if (!code && group->size > 1)
        code = weft_error_check_network(parent->id);
    *made = code ? nullptr : weft_comm_open(weft_comm_create(parent, group, nullptr), id);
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
    struct ballot own = {draw_id_if_first(parent->members->rank), color, key};
    struct ballot *ballots = weft_allocate_zeroed(parent->members->size, sizeof *ballots);
    int code = weft_coll_allgather(&own, ballots, sizeof own, parent);
    *made = nullptr;
    if (!code && color != MPI_UNDEFINED) {
        struct weft_group *group = group_of_color(parent->group, ballots + parent->first, color);
        struct weft_group *remote =
            parent->remote ? group_of_color(parent->remote, ballots + parent->first_peer, color)
                           : nullptr;
        if (!remote || remote->size > 0)
            *made = weft_comm_open(weft_comm_create(parent, group, remote), ballots[0].id);
        weft_group_release(group);
        if (remote)
            weft_group_release(remote);
    }
    free(ballots);
    return code;
}
