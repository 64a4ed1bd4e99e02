#include "coll/nodes.h"

#include "coll/slices.h"

/* Whether this rank has that place on its node. If so, the schedule's ranks are now its row. */
static bool join_row(struct weft_schedule *schedule, int place)
{
    weft_schedule_keep_node(schedule);
    if (schedule->rank != place)
        return false;
    weft_schedule_keep_row(schedule);
    return true;
}

static void leave_levels(struct weft_schedule *schedule)
{
    weft_schedule_fence(schedule);
    weft_schedule_keep_all(schedule);
}

static void spread_on_node(struct weft_schedule *schedule, struct weft_buffer buffer, int place)
{
    weft_schedule_keep_node(schedule);
    weft_emit_bcast(schedule, buffer, place);
    leave_levels(schedule);
}

void weft_emit_barrier_by_nodes(struct weft_schedule *schedule)
{
    weft_schedule_keep_node(schedule);
    weft_emit_barrier(schedule);
    if (join_row(schedule, 0))
        weft_emit_barrier(schedule);
    spread_on_node(schedule, (struct weft_buffer){}, 0);
}

void weft_emit_bcast_by_nodes(struct weft_schedule *schedule, struct weft_buffer buffer, int root)
{
    int node = root / schedule->node_size, place = root % schedule->node_size;
    if (join_row(schedule, place))
        weft_emit_bcast(schedule, buffer, node);
    spread_on_node(schedule, buffer, place);
}

void weft_emit_allgather_by_nodes(struct weft_schedule *schedule, const struct weft_buffer *own,
                                  const struct weft_blocks *all)
{
    int first = schedule->rank - schedule->rank % schedule->node_size;
    struct weft_buffer whole = weft_block_run(all, 0, schedule->size);
    struct weft_blocks on_node = *all, of_nodes = *all;
    on_node.base = weft_block_address(all, first);
    on_node.total -= weft_block_start(all, first);
    of_nodes.count *= schedule->node_size;

    weft_schedule_keep_node(schedule);
    weft_emit_allgather(schedule, own, &on_node);
    if (join_row(schedule, 0))
        weft_emit_allgather(schedule, nullptr, &of_nodes);
    spread_on_node(schedule, whole, 0);
}

/* Each rank of a node sees to one block, so all rows use the network at once. */
static void share_out(struct weft_schedule *schedule, const struct weft_reduction *reduction)
{
    struct weft_datatype *datatype = reduction->datatype;
    struct weft_blocks input =
        weft_blocks_split(reduction->input, reduction->count, datatype, schedule->size);
    struct weft_blocks output = input;
    output.base = reduction->output;
    struct weft_reduction own =
        weft_reduction_part(reduction, weft_block_start(&output, schedule->rank), output.count);
    own.input = own.output;

    struct weft_slices slices = weft_slices_prepare(schedule, reduction, input.count);
    for (MPI_Count done = 0; done < input.count; done += slices.count)
        weft_slices_reduce(&slices, &input, done, weft_datatype_item(datatype, own.output, done));
    weft_schedule_keep_row(schedule);
    weft_emit_allreduce(schedule, &own);
    weft_schedule_keep_node(schedule);
    weft_emit_allgather(schedule, nullptr, &output);
    leave_levels(schedule);
}

void weft_emit_allreduce_by_nodes(struct weft_schedule *schedule,
                                  const struct weft_reduction *reduction)
{
    weft_schedule_keep_node(schedule);
    if (weft_slices_pay(schedule, reduction)) {
        share_out(schedule, reduction);
        return;
    }
    weft_emit_reduce(schedule, reduction, 0);
    struct weft_reduction of_nodes = *reduction;
    of_nodes.input = of_nodes.output;
    if (join_row(schedule, 0))
        weft_emit_allreduce(schedule, &of_nodes);
    spread_on_node(schedule, weft_reduction_buffer(reduction, reduction->output), 0);
}
