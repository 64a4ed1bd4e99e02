#include "coll/schedule.h"

#include "core/error.h"
#include "op/combiner.h"
#include "progress/checksum.h"

void weft_schedule_report_mismatch(struct weft_schedule *schedule, struct weft_mishap mishap)
{
    if (schedule->error != MPI_SUCCESS)
        return;
    schedule->error = mishap.offered > mishap.expected ? MPI_ERR_TRUNCATE : MPI_ERR_NOT_SAME;
    schedule->mishap = mishap;
}

void weft_schedule_report_fault(struct weft_schedule *schedule, const struct weft_request *request)
{
    const struct weft_outcome *outcome = &request->outcome;
    struct weft_mishap mishap = {outcome->source, request->offered, outcome->bytes};
    if (outcome->fault == WEFT_FAULT_NETWORK) {
        schedule->error = MPI_ERR_PROC_ABORTED;
    } else if (outcome->fault == WEFT_FAULT_TRUNCATED) {
        weft_schedule_report_mismatch(schedule, mishap);
    } else if (schedule->error != MPI_ERR_PROC_ABORTED && schedule->error != WEFT_ERR_DAMAGED) {
        schedule->error = WEFT_ERR_DAMAGED;
        schedule->mishap = mishap;
    }
}

int weft_schedule_explain(const struct weft_schedule *schedule)
{
    const struct weft_comm *comm = schedule->comm;
    if (schedule->error == MPI_ERR_PROC_ABORTED)
        return weft_error_check_network(comm->id);
    const struct weft_mishap *mishap = &schedule->mishap;
    int later_group = comm->first + comm->first_peer;
    int source = mishap->source - (mishap->source < later_group ? 0 : later_group);
    if (schedule->error == WEFT_ERR_DAMAGED)
        return weft_error_in(comm->id, schedule->error,
                             "the message of %zu bytes from rank %d in this collective fails its "
                             "checksum, or that rank got one that did",
                             mishap->offered, source);
    return weft_error_in(comm->id, schedule->error,
                         "rank %d sent %zu bytes where this rank's count and datatype call for %zu",
                         source, mishap->offered, mishap->expected);
}

static void keep(struct weft_schedule *schedule, int first, int stride, int size)
{
    weft_schedule_fence(schedule);
    schedule->rank = (schedule->comm->rank - first) / stride;
    schedule->size = size;
    schedule->node_size = 0;
    schedule->first = first;
    schedule->stride = stride;
    schedule->is_compact = stride == 1 && size <= WEFT_MOST_COMPACT;
}

void weft_schedule_keep_node(struct weft_schedule *schedule)
{
    const struct weft_comm *comm = schedule->comm;
    keep(schedule, comm->rank - comm->rank % comm->node_size, 1, comm->node_size);
}

void weft_schedule_keep_row(struct weft_schedule *schedule)
{
    const struct weft_comm *comm = schedule->comm;
    keep(schedule, comm->rank % comm->node_size, comm->node_size, comm->size / comm->node_size);
}

void weft_schedule_widen(struct weft_schedule *schedule, unsigned width)
{
    if (width <= schedule->width)
        return;
    schedule->width = width;
    schedule->sends = weft_schedule_scratch(schedule, width * sizeof(struct weft_request *));
    schedule->receives = weft_schedule_scratch(schedule, width * sizeof *schedule->receives);
}

WEFT_INLINE void copy(struct weft_schedule *schedule, enum weft_step_kind kind,
                      struct weft_buffer to, struct weft_buffer from)
{
    if (schedule->plan) {
        weft_plan_add_copy(schedule->plan, kind, to, from);
        return;
    }
    if (weft_unlikely(kind == WEFT_STEP_COPY ? from.bytes != to.bytes : from.bytes > to.bytes)) {
        weft_schedule_report_mismatch(
            schedule, (struct weft_mishap){schedule->comm->members->rank, from.bytes, to.bytes});
        from.bytes = weft_min(from.bytes, to.bytes);
    }
    if (from.bytes > 0 && (to.base != from.base || to.layout != from.layout))
        weft_buffer_copy(&to, &from);
}

void weft_schedule_copy_up_to(struct weft_schedule *schedule, struct weft_buffer to,
                              struct weft_buffer from)
{
    copy(schedule, WEFT_STEP_COPY_UP_TO, to, from);
}

void weft_schedule_copy(struct weft_schedule *schedule, struct weft_buffer to,
                        struct weft_buffer from)
{
    copy(schedule, WEFT_STEP_COPY, to, from);
}

/* The index of one, or else the count of sends. */
static unsigned send_from(const struct weft_schedule *schedule, struct weft_buffer buffer)
{
    unsigned index = 0;
    while (index < schedule->send_count && schedule->sends[index]->buffer.base != buffer.base)
        index++;
    return index;
}

void weft_schedule_fence_sends_from(struct weft_schedule *schedule, struct weft_buffer buffer)
{
    if (schedule->plan)
        weft_plan_add(schedule->plan, WEFT_STEP_FENCE_SENDS_FROM, &buffer);
    for (unsigned index; (index = send_from(schedule, buffer)) < schedule->send_count;) {
        weft_schedule_finish_send(schedule, schedule->sends[index]);
        schedule->sends[index] = schedule->sends[--schedule->send_count];
    }
}

bool weft_schedule_try_absorb(struct weft_schedule *schedule, struct weft_op *op,
                              struct weft_datatype *datatype, const void *own,
                              struct weft_buffer result, int source)
{
    struct weft_combiner combiner;
    bool is_being_sent = schedule->plan ? weft_plan_sends_from(schedule->plan, result)
                                        : send_from(schedule, result) < schedule->send_count;
    /* A check reads the message back from the receive buffer. */
    if (weft_checksums_are_on() || is_being_sent ||
        !weft_combiner_init(&combiner, op, datatype, own, schedule->rank < source))
        return false;
    struct weft_combiner *lasting = &combiner;
    if (schedule->plan)
        *(lasting = weft_schedule_scratch(schedule, sizeof *lasting)) = combiner;
    result.layout = &lasting->layout;
    weft_schedule_receive(schedule, result, source);
    weft_schedule_fence_receives(schedule);
    return true;
}
