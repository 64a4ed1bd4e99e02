#include "rma/shared_memory.h"

#include "coll/coll.h"
#include "core/error.h"
#include "launch/job.h"
#include "transports/selection.h"
#include "transports/shm/node.h"
#include "util/fatal.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

static bool shares_with(const struct weft_win *win, int rank)
{
    int process = win->comm->group->processes[rank];
    if (win->flavor == MPI_WIN_FLAVOR_SHARED)
        return weft_job_node_of(process) == weft_job_node_of(weft_job.rank);
    return weft_transport_to(process) == &weft_shm_transport;
}

struct sharers {
    int first, count;
};

static struct sharers find_sharers(const struct weft_win *win)
{
    struct sharers sharers = {};
    for (int rank = win->size; rank-- > 0;)
        if (shares_with(win, rank))
            sharers = (struct sharers){rank, sharers.count + 1};
    return sharers;
}

/* Returns the segment's size, which is huge if it overflows. Places the targets if it is mapped. */
static size_t lay_out(struct weft_win *win, int sharers, size_t alignment)
{
    struct weft_win_locks *locks = win->mapping;
    size_t end = weft_round_up(sharers * sizeof *locks, WEFT_PAGE);
    for (int rank = 0; rank < win->size && end <= PTRDIFF_MAX / 2; rank++) {
        struct weft_win_target *target = &win->targets[rank];
        if (!shares_with(win, rank))
            continue;
        end = weft_round_up(end, alignment);
        if (win->mapping) {
            target->locks = locks++;
            target->base =
                alignment > 1 && target->bytes == 0 ? nullptr : (char *)win->mapping + end;
        }
        end += (size_t)target->bytes;
    }
    return end;
}

/* Shared pages are not promised when they are mapped, so a refusal would otherwise come as a kill.
 */
static size_t memory_of_machine(void)
{
    struct sysinfo machine;
    sysinfo(&machine);
    return (machine.totalram + machine.totalswap) * machine.mem_unit;
}

/* The first of each set of sharers reserves its segment. */
static int share_segment(struct weft_win *win, int owner, size_t bytes)
{
    struct weft_segment own = {}, *all = weft_allocate_zeroed(win->size, sizeof *all);
    if (win->rank == owner && bytes <= memory_of_machine())
        own = weft_segment_reserve(bytes);
    int code = weft_coll_allgather(&own, all, sizeof own, win->comm);
    win->segment = win->rank == owner ? own : all[owner];
    win->owns_segment = own.place != 0;
    free(all);
    return code;
}

/* Returns the first rank whose `*value` is not zero, and replaces that with its; or else -1. */
static int find_first_set(struct weft_win *win, int *value, int *code)
{
    int *values = weft_allocate_zeroed(win->size, sizeof *values), found = -1;
    *code = weft_coll_allgather(value, values, sizeof *values, win->comm);
    for (int rank = win->size; rank-- > 0;)
        if (values[rank])
            *value = values[found = rank];
    free(values);
    return found;
}

int weft_win_map(struct weft_win *win, struct weft_info *info)
{
    struct sharers sharers = find_sharers(win);
    bool is_shared = win->flavor == MPI_WIN_FLAVOR_SHARED;
    if (is_shared && sharers.count < win->size)
        return weft_error(MPI_ERR_RMA_SHARED, "the communicator's ranks are not all on one node");

    static const char key[] = "alloc_shared_noncontig";
    char value[MPI_MAX_INFO_VAL];
    /* Any rank's word is enough, and all must lay the segment out alike. */
    int wants_gaps = weft_info_get(info, key, value) && strcmp(value, "true") == 0, code = 0;
    bool has_gaps = !is_shared || find_first_set(win, &wants_gaps, &code) >= 0;
    if (is_shared)
        weft_info_set_flag(win->hints, key, has_gaps);
    size_t alignment = has_gaps ? WEFT_PAGE : 1;
    if (code || (code = share_segment(win, sharers.first, lay_out(win, sharers.count, alignment))))
        return code;

    int error = ENOMEM;
    if (win->segment.place)
        error = (win->mapping = weft_segment_map(win->segment)) ? 0 : errno;
    int failed = find_first_set(win, &error, &code);
    if (!code && failed >= 0)
        return weft_error(MPI_ERR_NO_MEM,
                          "the node of rank %d has no room for its part of the window, of which "
                          "that rank's is %zu bytes: %s (see ulimit -f and -v)",
                          failed, (size_t)win->targets[failed].bytes, strerror(error));
    lay_out(win, sharers.count, alignment);
    return code;
}

void weft_win_unmap(struct weft_win *win)
{
    if (win->mapping)
        munmap(win->mapping, win->segment.bytes);
    if (win->owns_segment)
        weft_segment_release(win->segment);
}
