#include "comm/intercomm.h"

#include "coll/blocks.h"
#include "coll/coll.h"
#include "coll/schedule.h"
#include "util/fatal.h"

struct introduction {
    uint64_t id;
    int64_t size; /* zero if the leader has failed */
};

static int swap(struct weft_bridge bridge, struct weft_buffer outgoing, struct weft_buffer incoming)
{
    struct weft_schedule schedule;
    weft_schedule_begin(&schedule, bridge.comm);
    schedule.tag = bridge.tag;
    int peer = weft_schedule_remote(&schedule, bridge.leader);
    weft_schedule_send(&schedule, outgoing, peer);
    weft_schedule_receive(&schedule, incoming, peer);
    return weft_schedule_end(&schedule);
}

static int introduce(struct weft_bridge bridge, int size, struct introduction *theirs)
{
    struct introduction own = {weft_context_draw_id(), size};
    int code =
        swap(bridge, weft_bytes_at(&own, 0, sizeof own), weft_bytes_at(theirs, 0, sizeof own));
    theirs->id = weft_min(own.id, theirs->id);
    theirs->size = code ? 0 : theirs->size;
    return code;
}

static int check_disjoint(struct weft_group *local, const struct weft_group *remote)
{
    for (int rank = 0; rank < remote->size; rank++)
        if (weft_group_find(local, remote->processes[rank]) != MPI_UNDEFINED)
            return weft_error(MPI_ERR_COMM, "rank %d of the remote group is in the local one too",
                              rank);
    return MPI_SUCCESS;
}

int weft_intercomm_create(struct weft_comm *local, int leader, struct weft_bridge bridge,
                          struct weft_comm **made)
{
    *made = nullptr;
    bool leads = local->rank == leader && bridge.comm;
    struct introduction theirs = {};
    int own_code = leads ? introduce(bridge, local->size, &theirs) : MPI_SUCCESS;
    int code = weft_coll_bcast(&theirs, sizeof theirs, leader, local);
    if (code || own_code)
        return code ? code : own_code;
    if (theirs.size == 0)
        return local->rank == leader ? MPI_SUCCESS
                                     : weft_error(MPI_ERR_OTHER,
                                                  "the call has failed on the local "
                                                  "leader, rank %d",
                                                  leader);

    size_t bytes = (size_t)theirs.size * sizeof(int);
    int *processes = weft_allocate_zeroed((size_t)theirs.size, sizeof(int));
    if (leads)
        own_code =
            swap(bridge, weft_bytes_at(local->group->processes, 0, local->size * sizeof(int)),
                 weft_bytes_at(processes, 0, bytes));
    code = weft_coll_bcast(processes, bytes, leader, local);
    struct weft_group *remote = weft_group_create(processes, (int)theirs.size);
    if (!code)
        code = own_code ? own_code : check_disjoint(local->group, remote);
    if (!code)
        *made = weft_comm_open(weft_comm_create(local, local->group, remote), theirs.id);
    weft_group_release(remote);
    return code;
}

int weft_intercomm_merge(struct weft_comm *parent, bool is_high, struct weft_comm **made)
{
    struct ballot {
        uint64_t id, is_high;
    } own = {parent->members->rank == 0 ? weft_context_draw_id() : 0, is_high};
    struct ballot *ballots = weft_allocate_zeroed(parent->members->size, sizeof *ballots);
    int code = weft_coll_allgather(&own, ballots, sizeof own, parent);
    uint64_t here = ballots[parent->first].is_high, there = ballots[parent->first_peer].is_high;
    bool comes_first = here == there ? parent->first == 0 : here < there;
    struct weft_group *group = comes_first ? weft_group_join(parent->group, parent->remote)
                                           : weft_group_join(parent->remote, parent->group);
    *made =
        code ? nullptr : weft_comm_open(weft_comm_create(parent, group, nullptr), ballots[0].id);
    weft_group_release(group);
    free(ballots);
    return code;
}
