#include "coll/nodes.h"

enum { DIRECT_MOST_RANKS = 3, STAGED_MOST_BLOCK_BYTES = 8 << 10 };

static void send_to_each(struct weft_schedule *schedule, const struct weft_buffer *own,
                         const struct weft_blocks *all)
{
    int rank = schedule->rank;
    struct weft_buffer outgoing = own ? *own : weft_block(all, rank);
    for (int distance = 1; distance < schedule->size; distance++) {
        int source = weft_rank_before(schedule, rank, distance);
        weft_schedule_send(schedule, outgoing, weft_rank_after(schedule, rank, distance));
        weft_schedule_receive(schedule, weft_block(all, source), source);
        weft_schedule_fence_if_full(schedule, distance);
    }
    if (own)
        weft_schedule_copy(schedule, weft_block(all, rank), *own);
}

/* Cuts `count` blocks from `first` where they wrap round the ring. Returns the number of runs. */
static int cut_runs(const struct weft_blocks *all, int size, int first, int count,
                    struct weft_buffer runs[2])
{
    int wrapped = count - (size - first);
    runs[0] = weft_block_run(all, first, wrapped > 0 ? size : first + count);
    if (wrapped <= 0)
        return 1;
    runs[1] = weft_block_run(all, 0, wrapped);
    return 2;
}

/* Each round doubles the run of blocks that a rank holds, counting up from its own. Every block
 * arrives once and in its final place, so this suits all sizes. The blocks must have no gaps. */
static void disseminate(struct weft_schedule *schedule, const struct weft_buffer *own,
                        const struct weft_blocks *all)
{
    int rank = schedule->rank, size = schedule->size;
    if (own)
        weft_schedule_copy(schedule, weft_block(all, rank), *own);
    for (int held = 1; held < size; held *= 2) {
        int count = held < size - held ? held : size - held;
        int destination = weft_rank_before(schedule, rank, held);
        int source = weft_rank_after(schedule, rank, held);
        struct weft_buffer runs[2];
        for (int i = 0, n = cut_runs(all, size, rank, count, runs); i < n; i++)
            weft_schedule_send(schedule, runs[i], destination);
        for (int i = 0, n = cut_runs(all, size, source, count, runs); i < n; i++)
            weft_schedule_receive(schedule, runs[i], source);
        weft_schedule_fence(schedule);
    }
}

/* Irregular blocks may lie anywhere, so they are gathered as packed bytes and then put in place. */
static void disseminate_staged(struct weft_schedule *schedule, const struct weft_buffer *own,
                               const struct weft_blocks *all, size_t total_bytes)
{
    size_t size = (size_t)schedule->size;
    MPI_Count *counts = weft_schedule_scratch(schedule, size * sizeof *counts);
    MPI_Aint *starts = weft_schedule_scratch(schedule, size * sizeof *starts);
    for (int i = 0; i < schedule->size; i++) {
        counts[i] = (MPI_Count)weft_block(all, i).bytes;
        starts[i] = i > 0 ? starts[i - 1] + counts[i - 1] : 0;
    }
    struct weft_blocks packed = {.base = weft_schedule_scratch(schedule, total_bytes),
                                 .datatype = weft_datatype_byte(),
                                 .counts = counts,
                                 .displacements = starts};
    struct weft_buffer outgoing = own ? *own : weft_block(all, schedule->rank);
    disseminate(schedule, &outgoing, &packed);
    for (int i = 0; i < schedule->size; i++)
        weft_schedule_copy(schedule, weft_block(all, i), weft_block(&packed, i));
}

void weft_emit_allgather(struct weft_schedule *schedule, const struct weft_buffer *own,
                         const struct weft_blocks *all)
{
    if (schedule->node_size && !all->counts) {
        weft_emit_allgather_by_nodes(schedule, own, all);
    } else if (schedule->size <= DIRECT_MOST_RANKS || schedule->is_compact) {
        send_to_each(schedule, own, all);
    } else if (!all->counts) {
        disseminate(schedule, own, all);
    } else {
        size_t total_bytes = 0;
        for (int i = 0; i < schedule->size; i++)
            total_bytes += weft_block(all, i).bytes;
        if (total_bytes <= (size_t)schedule->size * STAGED_MOST_BLOCK_BYTES)
            disseminate_staged(schedule, own, all, total_bytes);
        else
            send_to_each(schedule, own, all);
    }
}
