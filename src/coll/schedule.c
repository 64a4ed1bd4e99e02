#include "coll/schedule.h"

#include "core/error.h"
#include "op/combiner.h"
#include "progress/checksum.h"

void weft_schedule_report_mismatch(struct weft_schedule *schedule, int source, size_t offered,
                                   size_t expected)
{
    if (schedule->error == MPI_SUCCESS)
        schedule->error = weft_error(offered > expected ? MPI_ERR_TRUNCATE : MPI_ERR_NOT_SAME,
                                     "rank %d sent %zu bytes where this rank's count and datatype "
                                     "call for %zu",
                                     source, offered, expected);
}

void weft_schedule_report_fault(struct weft_schedule *schedule, const struct weft_request *request)
{
    const struct weft_outcome *outcome = &request->outcome;
    if (outcome->fault == WEFT_FAULT_NETWORK)
        schedule->error = weft_error_check_network(WEFT_CONTEXT_SELF);
    else if (outcome->fault == WEFT_FAULT_TRUNCATED)
        weft_schedule_report_mismatch(schedule, outcome->source, request->offered, outcome->bytes);
    else if (schedule->error != MPI_ERR_PROC_ABORTED && schedule->error != WEFT_ERR_DAMAGED)
        schedule->error = weft_error_damaged(request);
}

void weft_schedule_copy_up_to(struct weft_schedule *schedule, struct weft_buffer to,
                              struct weft_buffer from)
{
    if (weft_unlikely(from.bytes > to.bytes)) {
        weft_schedule_report_mismatch(schedule, schedule->rank, from.bytes, to.bytes);
        from.bytes = to.bytes;
    }
    if (from.bytes > 0 && (to.base != from.base || to.layout != from.layout))
        weft_buffer_copy(&to, &from);
}

void weft_schedule_copy(struct weft_schedule *schedule, struct weft_buffer to,
                        struct weft_buffer from)
{
    if (weft_unlikely(from.bytes < to.bytes))
        weft_schedule_report_mismatch(schedule, schedule->rank, from.bytes, to.bytes);
    weft_schedule_copy_up_to(schedule, to, from);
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
    /* A check reads the message back from the receive buffer. */
    if (weft_checksums_are_on() || send_from(schedule, result) < schedule->send_count ||
        !weft_combiner_init(&combiner, op, datatype, own, schedule->rank < source))
        return false;
    result.layout = &combiner.layout;
    weft_schedule_receive(schedule, result, source);
    weft_schedule_fence_receives(schedule);
    return true;
}
