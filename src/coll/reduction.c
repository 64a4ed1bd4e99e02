#include "coll/reduction.h"

#include "util/fatal.h"

#include <inttypes.h>

struct weft_arrays weft_reduction_scratch(struct weft_schedule *schedule,
                                          const struct weft_datatype *datatype, MPI_Count count,
                                          int arrays)
{
    const size_t alignment = _Alignof(max_align_t);
    size_t step = (size_t)imaxabs(datatype->extent);
    size_t steps = count > 0 ? (size_t)count - 1 : 0;

    /* An operator may assign whole C structures, so there is room for padding at both ends. */
    size_t padding =
        step > (size_t)datatype->true_extent ? step - (size_t)datatype->true_extent : 0;
    size_t item = (size_t)datatype->true_extent + 2 * padding;
    size_t reach, pitch, bytes;
    if (__builtin_mul_overflow(steps, step, &reach) ||
        __builtin_add_overflow(reach, item + 2 * alignment, &pitch) ||
        __builtin_mul_overflow(pitch -= pitch % alignment, (size_t)arrays, &bytes))
        weft_fatal("%lld items of extent %zu do not fit in memory", (long long)count, step);

    /* The base is aligned, as the program's is; the lowest byte need not be. */
    size_t lowest = (size_t)datatype->true_lb - padding - (datatype->extent < 0 ? reach : 0);
    lowest -= lowest % alignment;
    void *memory = weft_schedule_scratch(schedule, bytes);
    return (struct weft_arrays){weft_displace(memory, (MPI_Aint)-lowest), (MPI_Aint)pitch};
}
