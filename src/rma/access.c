#include "rma/access.h"

#include <inttypes.h>

int weft_win_refuse_range(const struct weft_win *win, int rank, MPI_Aint displacement,
                          MPI_Count count)
{
    const struct weft_win_target *target = &win->targets[rank];
    if (win->regions)
        return weft_error(MPI_ERR_RMA_RANGE,
                          "the %" PRId64 " items at %#" PRIxPTR " are not all in regions that rank "
                          "%d has attached",
                          count, displacement, rank);
    return weft_error(MPI_ERR_RMA_RANGE,
                      "the %" PRId64 " items at displacement %" PRIdPTR ", in units of %" PRIdPTR
                      " bytes, are not all in rank %d's window of %" PRIdPTR " bytes",
                      count, displacement, target->unit, rank, target->bytes);
}
