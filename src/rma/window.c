#include "rma/window.h"

#include "coll/coll.h"
#include "comm/create.h"
#include "rma/origin.h"
#include "rma/regions.h"
#include "rma/server.h"
#include "rma/shared_memory.h"
#include "util/fatal.h"

static const struct hint {
    const char *key, *initial;
} hints[] = {
    {"no_locks", "false"},
    {"accumulate_ordering", "rar,raw,war,waw"},
    {"accumulate_ops", "same_op_no_op"},
    {"mpi_accumulate_granularity", "0"},
    {"same_size", "false"},
    {"same_disp_unit", "false"},
};

void weft_win_set_hints(struct weft_win *win, struct weft_info *info)
{
    char value[MPI_MAX_INFO_VAL];
    for (size_t index = 0; index < weft_length_of(hints); index++)
        if (weft_info_get(info, hints[index].key, value))
            weft_info_set(win->hints, hints[index].key, value);
}

static struct weft_win *allocate(struct weft_comm *comm, int flavor, struct weft_info *info)
{
    struct weft_win *win = weft_allocate_lines(sizeof *win);
    win->kind = WEFT_KIND_WIN;
    win->flavor = flavor;
    win->rank = comm->rank;
    win->size = comm->size;
    win->comm = comm;
    win->targets = weft_allocate_zeroed(comm->size, sizeof *win->targets);
    win->hints = weft_info_create();
    for (size_t index = 0; index < weft_length_of(hints); index++)
        weft_info_set(win->hints, hints[index].key, hints[index].initial);
    weft_info_set(win->hints, "mpi_memory_alloc_kinds", "mpi,system");
    weft_win_set_hints(win, info);
    comm->handle = (MPI_Comm)win;
    weft_comm_set_errhandler(comm, &weft_predefined_errhandlers[WEFT_ERRORS_ARE_FATAL]);
    return win;
}

void weft_win_free(struct weft_win *win)
{
    if (win->origin)
        weft_origin_destroy(win->origin);
    weft_win_unmap(win);
    if (win->regions)
        weft_regions_destroy(win->regions);
    weft_comm_free(win->comm);
    weft_info_destroy(win->hints);
    free(win->targets);
    weft_object_free(win);
}

static int learn_sizes(struct weft_win *win, struct weft_win_memory memory)
{
    struct size {
        MPI_Aint bytes, unit;
    } own = {memory.bytes, memory.unit}, *all = weft_allocate_zeroed(win->size, sizeof *all);
    int code = weft_coll_allgather(&own, all, sizeof own, win->comm);
    for (int rank = 0; rank < win->size; rank++) {
        win->targets[rank].bytes = all[rank].bytes;
        win->targets[rank].unit = all[rank].unit;
    }
    free(all);
    return code;
}

static bool is_all_direct(const struct weft_win *win)
{
    for (int rank = 0; rank < win->size; rank++)
        if (!win->targets[rank].locks)
            return false;
    return true;
}

/* Commands that come before this process is ready wait for it, as any message does. */
int weft_win_create(struct weft_comm *parent, struct weft_win_memory memory, struct weft_info *info,
                    struct weft_win **made)
{
    struct weft_comm *comm;
    int code = weft_comm_derive(parent, parent->group, &comm);
    if (code)
        return code;
    struct weft_win *win = allocate(comm, memory.flavor, info);
    code = learn_sizes(win, memory);
    if (memory.flavor == MPI_WIN_FLAVOR_CREATE || memory.flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        win->targets[win->rank].base = memory.base;
        win->targets[win->rank].locks = &win->private_locks;
    } else if (!code) {
        code = weft_win_map(win, info);
    }
    if (code) {
        weft_win_free(win);
        return code;
    }
    win->unit_attribute = (int)weft_min((size_t)memory.unit, INT32_MAX);
    if (memory.flavor == MPI_WIN_FLAVOR_DYNAMIC)
        win->regions = weft_regions_create();
    if (!is_all_direct(win)) {
        win->origin = weft_origin_create(win);
        win->server = weft_server_start(win);
    }
    *made = win;
    return MPI_SUCCESS;
}

int weft_win_close(struct weft_win *win)
{
    if (win->is_closed)
        return MPI_SUCCESS;
    int code = weft_origin_flush_all(win);
    if (code)
        return code;
    code = weft_coll_barrier(win->comm);
    if (code == MPI_ERR_PROC_ABORTED || (win->server && !weft_server_stop(win->server)))
        return weft_error_check_network(win->comm->id);
    win->is_closed = true;
    return code;
}
