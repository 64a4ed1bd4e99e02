/* Communicators. */
#include "api/api.h"
#include "api/check.h"
#include "comm/create.h"
#include "comm/hardware.h"
#include "comm/hints.h"
#include "comm/intercomm.h"
#include "core/text.h"
#include "p2p/send_buffer.h"

int weft_api_comm_rank(struct weft_comm *comm, int *rank)
{
    *rank = comm->rank;
    return MPI_SUCCESS;
}

int weft_api_comm_size(struct weft_comm *comm, int *size)
{
    *size = comm->size;
    return MPI_SUCCESS;
}

int weft_api_comm_group(struct weft_comm *comm, MPI_Group *group)
{
    *group = weft_group_handle(weft_group_retain(comm->group));
    return MPI_SUCCESS;
}

int weft_api_comm_compare(struct weft_comm *comm1, struct weft_comm *comm2, int *result)
{
    int groups = weft_group_compare(comm1->group, comm2->group);
    if (!comm1->remote != !comm2->remote) {
        groups = MPI_UNEQUAL;
    } else if (comm1->remote && groups != MPI_UNEQUAL) {
        int remotes = weft_group_compare(comm1->remote, comm2->remote);
        groups = remotes == MPI_IDENT ? groups : remotes;
    }
    *result = groups == MPI_IDENT && comm1 != comm2 ? MPI_CONGRUENT : groups;
    return MPI_SUCCESS;
}

int weft_api_comm_test_inter(struct weft_comm *comm, int *flag)
{
    *flag = comm->remote != nullptr;
    return MPI_SUCCESS;
}

int weft_api_comm_remote_size(struct weft_comm *comm, int *size)
{
    *size = comm->peers;
    return MPI_SUCCESS;
}

int weft_api_comm_remote_group(struct weft_comm *comm, MPI_Group *group)
{
    *group = weft_group_handle(weft_group_retain(comm->remote));
    return MPI_SUCCESS;
}

int weft_api_comm_get_name(MPI_Comm comm, char *comm_name, int *resultlen)
{
    if (comm == MPI_COMM_NULL) {
        *resultlen = weft_text_copy(comm_name, MPI_MAX_OBJECT_NAME, "MPI_COMM_NULL");
        return MPI_SUCCESS;
    }
    struct weft_comm *object;
    int code = weft_check_comm("comm", comm, &object);
    if (!code)
        *resultlen = weft_comm_get_name(object, comm_name);
    return code;
}

int weft_api_comm_set_name(struct weft_comm *comm, const char *comm_name)
{
    weft_comm_set_name(comm, comm_name);
    return MPI_SUCCESS;
}

int weft_api_comm_get_info(struct weft_comm *comm, MPI_Info *info_used)
{
    *info_used = weft_info_handle(weft_comm_get_hints(comm));
    return MPI_SUCCESS;
}

int weft_api_comm_set_info(struct weft_comm *comm, struct weft_info *info)
{
    weft_comm_set_hints(comm, info);
    return MPI_SUCCESS;
}

/* ---- Making and freeing ---- */

int weft_api_comm_dup_with_info(struct weft_comm *comm, struct weft_info *info, MPI_Comm *newcomm)
{
    struct weft_comm *made;
    int code = weft_comm_duplicate(comm, &made);
    if (made)
        weft_comm_set_hints(made, info);
    *newcomm = weft_comm_handle(made);
    return code;
}

int weft_api_comm_dup(struct weft_comm *comm, MPI_Comm *newcomm)
{
    return weft_api_comm_dup_with_info(comm, nullptr, newcomm);
}

/* In the plan's scratch memory. */
struct unopened {
    struct weft_comm *comm;
    uint64_t id;
};

static void open_duplicate(void *state, bool has_succeeded)
{
    struct unopened *unopened = state;
    /* The program has its handle either way. */
    weft_comm_open(unopened->comm, has_succeeded ? unopened->id : weft_context_draw_id());
}

int weft_api_comm_idup_with_info(struct weft_comm *comm, struct weft_info *info, MPI_Comm *newcomm,
                                 MPI_Request *request)
{
    struct weft_comm *made;
    int code = weft_comm_copy(comm, &made);
    *newcomm = weft_comm_handle(made);
    if (code)
        return code;
    weft_comm_set_hints(made, info);
    struct weft_schedule *schedule = weft_plan_begin(comm, false);
    struct unopened *unopened = weft_schedule_scratch(schedule, sizeof *unopened);
    unopened->comm = made;
    weft_emit_new_id(schedule, &unopened->id);
    *request =
        weft_form_request(schedule->plan, false, (struct weft_sequel){open_duplicate, unopened});
    return MPI_SUCCESS;
}

int weft_api_comm_idup(struct weft_comm *comm, MPI_Comm *newcomm, MPI_Request *request)
{
    return weft_api_comm_idup_with_info(comm, nullptr, newcomm, request);
}

static int check_subgroup(const struct weft_group *group, const struct weft_comm *comm)
{
    int outsider = weft_group_find_outsider(group, comm->group);
    if (outsider != MPI_UNDEFINED)
        return weft_error(MPI_ERR_GROUP, "rank %d of the group is not in the communicator",
                          outsider);
    return MPI_SUCCESS;
}

int weft_api_comm_create(struct weft_comm *comm, struct weft_group *group, MPI_Comm *newcomm)
{
    struct weft_comm *made = nullptr;
    int code = check_subgroup(group, comm);
    if (!code && comm->remote)
        code = weft_comm_split(comm, group->rank == MPI_UNDEFINED ? MPI_UNDEFINED : 0, group->rank,
                               &made);
    else if (!code)
        code = weft_comm_derive(comm, group, &made);
    *newcomm = weft_comm_handle(made);
    return code;
}

int weft_api_comm_create_group(struct weft_comm *comm, struct weft_group *group, int tag,
                               MPI_Comm *newcomm)
{
    int code = check_subgroup(group, comm);
    struct weft_comm *made = nullptr;
    if (!code && group->rank != MPI_UNDEFINED)
        code = weft_comm_derive_among(comm, group, tag, &made);
    *newcomm = weft_comm_handle(made);
    return code;
}

int weft_api_comm_split(struct weft_comm *comm, int color, int key, MPI_Comm *newcomm)
{
    if (color < 0 && color != MPI_UNDEFINED)
        return weft_error(MPI_ERR_ARG, "color %d is negative, and not MPI_UNDEFINED", color);
    struct weft_comm *made;
    int code = weft_comm_split(comm, color, key, &made);
    *newcomm = weft_comm_handle(made);
    return code;
}

int weft_api_comm_split_type(struct weft_comm *comm, int split_type, int key,
                             struct weft_info *info, MPI_Comm *newcomm)
{
    struct weft_comm *made;
    int code;
    switch (split_type) {
    case MPI_UNDEFINED:
        code = weft_comm_split(comm, MPI_UNDEFINED, key, &made);
        break;
    case MPI_COMM_TYPE_SHARED:
        code = weft_comm_split_by_node(comm, key, &made);
        break;
    case MPI_COMM_TYPE_HW_GUIDED:
    case MPI_COMM_TYPE_RESOURCE_GUIDED:
        code = weft_comm_split_guided(comm, key, info, &made);
        break;
    case MPI_COMM_TYPE_HW_UNGUIDED:
        if (comm->remote)
            return weft_error(MPI_ERR_COMM, "an unguided split needs an intracommunicator");
        code = weft_comm_split_unguided(comm, key, info, &made);
        break;
    default:
        return weft_error(MPI_ERR_ARG, "split_type %d is not an MPI_COMM_TYPE_", split_type);
    }
    *newcomm = weft_comm_handle(made);
    return code;
}

static int check_bridge(MPI_Comm peer_comm, struct weft_bridge *bridge)
{
    struct weft_comm *comm;
    int code = weft_check_comm("peer_comm", peer_comm, &comm);
    if (!code)
        code = weft_check_rank("remote_leader", bridge->leader, comm->peers);
    if (!code)
        code = weft_check_tag("tag", bridge->tag);
    bridge->comm = code ? nullptr : comm;
    return code;
}

int weft_api_intercomm_create(struct weft_comm *local_comm, int local_leader, MPI_Comm peer_comm,
                              int remote_leader, int tag, MPI_Comm *newintercomm)
{
    int code = weft_check_rank("local_leader", local_leader, local_comm->size);
    if (code)
        return code;
    struct weft_bridge bridge = {.leader = remote_leader, .tag = tag};
    int refusal = local_comm->rank == local_leader ? check_bridge(peer_comm, &bridge) : MPI_SUCCESS;
    struct weft_comm *made;
    code = weft_intercomm_create(local_comm, local_leader, bridge, &made);
    *newintercomm = weft_comm_handle(made);
    return code ? code : refusal;
}

int weft_api_intercomm_merge(struct weft_comm *intercomm, int high, MPI_Comm *newintracomm)
{
    struct weft_comm *made;
    int code = weft_intercomm_merge(intercomm, high, &made);
    *newintracomm = weft_comm_handle(made);
    return code;
}

int weft_api_comm_free(MPI_Comm *comm)
{
    struct weft_comm *object;
    int code = weft_check_comm("comm", *comm, &object);
    if (code)
        return code;
    if (weft_handle_is_predefined(*comm))
        return weft_error_in(object->id, MPI_ERR_COMM, "%s cannot be freed",
                             *comm == MPI_COMM_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    code = weft_attributes_delete_all(&object->attributes, *comm);
    if (code)
        return weft_error_in(object->id, code, "%s", weft_error_cause());
    weft_send_buffer_detach(object);
    weft_comm_free(object);
    *comm = MPI_COMM_NULL;
    return MPI_SUCCESS;
}
