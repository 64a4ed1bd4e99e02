#include "coll/reduction.h"

#include <stdckdint.h>

struct weft_arrays weft_reduction_scratch(struct weft_schedule *schedule,
                                          const struct weft_datatype *datatype, MPI_Count count,
                                          int arrays)
{
    struct weft_room room = weft_datatype_room(datatype, count);
    size_t bytes;
    if (ckd_mul(&bytes, room.bytes, arrays))
        bytes = SIZE_MAX;
    return (struct weft_arrays){weft_displace(weft_schedule_scratch(schedule, bytes), room.base),
                                (MPI_Aint)room.bytes};
}

struct weft_blocks weft_reduction_shares(struct weft_schedule *schedule,
                                         const struct weft_reduction *reduction,
                                         const MPI_Count *counts)
{
    struct weft_blocks blocks =
        weft_blocks_split(reduction->input, reduction->count, reduction->datatype, schedule->size);
    if (counts) {
        MPI_Aint *starts = weft_schedule_scratch(schedule, (size_t)schedule->size * sizeof *starts);
        for (int i = 0; i < schedule->size; i++)
            starts[i] = i > 0 ? starts[i - 1] + counts[i - 1] : 0;
        blocks.counts = counts;
        blocks.displacements = starts;
    }
    return blocks;
}
