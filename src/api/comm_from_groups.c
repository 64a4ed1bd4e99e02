/* Communicators from groups alone. The members meet in MPI_COMM_WORLD, under a tag that is a hash
 * of the string. */
#include "api/api.h"
#include "api/check.h"
#include "comm/create.h"
#include "comm/hints.h"
#include "comm/intercomm.h"
#include "util/crc32c.h"

static int check_string_tag(const char *text, int *tag)
{
    size_t length = strlen(text);
    if (length >= MPI_MAX_STRINGTAG_LEN)
        return weft_error(MPI_ERR_ARG, "stringtag has %zu characters, and the limit is %d", length,
                          MPI_MAX_STRINGTAG_LEN - 1);
    *tag = (int)(weft_crc32c(0, text, length) & INT32_MAX);
    return MPI_SUCCESS;
}

static int check_member(const char *name, const struct weft_group *group)
{
    return group->size == 0 || group->rank != MPI_UNDEFINED
               ? MPI_SUCCESS
               : weft_error(MPI_ERR_GROUP, "this process is not in %s", name);
}

static MPI_Comm furnish(struct weft_comm *made, struct weft_info *info,
                        struct weft_errhandler *errhandler)
{
    if (made) {
        weft_comm_set_hints(made, info);
        weft_comm_set_errhandler(made, errhandler);
    }
    return weft_comm_handle(made);
}

int weft_api_comm_create_from_group(struct weft_group *group, const char *stringtag,
                                    struct weft_info *info, struct weft_errhandler *errhandler,
                                    MPI_Comm *newcomm)
{
    struct weft_comm *made = nullptr;
    int tag, code;
    if (!(code = check_string_tag(stringtag, &tag)) && !(code = check_member("group", group)) &&
        group->size > 0)
        code = weft_comm_derive_among(weft_comm_world, group, tag, &made);
    *newcomm = furnish(made, info, errhandler);
    return code;
}

int weft_api_intercomm_create_from_groups(struct weft_group *local_group, int local_leader,
                                          struct weft_group *remote_group, int remote_leader,
                                          const char *stringtag, struct weft_info *info,
                                          struct weft_errhandler *errhandler,
                                          MPI_Comm *newintercomm)
{
    *newintercomm = MPI_COMM_NULL;
    if (local_group->size == 0 || remote_group->size == 0)
        return MPI_SUCCESS;
    struct weft_comm *local, *made;
    int tag, code;
    if ((code = check_string_tag(stringtag, &tag)) ||
        (code = check_member("local_group", local_group)) ||
        (code = weft_check_rank("local_leader", local_leader, local_group->size)) ||
        (code = weft_check_rank("remote_leader", remote_leader, remote_group->size)) ||
        (code = weft_comm_derive_among(weft_comm_world, local_group, tag, &local)))
        return code;
    struct weft_bridge bridge = {weft_comm_world, remote_group->processes[remote_leader], tag};
    code = weft_intercomm_create(local, local_leader, bridge, &made);
    weft_comm_free(local);
    *newintercomm = furnish(made, info, errhandler);
    return code;
}
