#include "coll/schedule.h"

#include "core/error.h"

void weft_schedule_report_mismatch(struct weft_schedule *schedule, int source, size_t offered,
                                   size_t expected)
{
    if (schedule->error == MPI_SUCCESS)
        schedule->error = weft_error(offered > expected ? MPI_ERR_TRUNCATE : MPI_ERR_NOT_SAME,
                                     "rank %d sent %zu bytes where this rank's count and datatype "
                                     "call for %zu",
                                     source, offered, expected);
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
