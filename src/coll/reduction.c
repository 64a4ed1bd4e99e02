#include "coll/reduction.h"

struct weft_arrays weft_reduction_scratch(struct weft_schedule *schedule,
                                          const struct weft_datatype *datatype, MPI_Count count,
                                          int arrays)
{
    struct weft_room room = weft_datatype_room(datatype, count);
    size_t bytes;
    if (__builtin_mul_overflow(room.bytes, arrays, &bytes))
        bytes = SIZE_MAX;
    return (struct weft_arrays){weft_displace(weft_schedule_scratch(schedule, bytes), room.base),
                                (MPI_Aint)room.bytes};
}
