#include "rma/access.h"

#include <inttypes.h>

int weft_win_refuse_range(const struct weft_win *win, const struct weft_win_items *items)
{
    const struct weft_win_target *target = &win->targets[items->rank];
    if (win->regions)
        return weft_error(MPI_ERR_RMA_RANGE,
                          "the %" PRId64 " items at %#" PRIxPTR " are not all in regions that rank "
                          "%d has attached",
                          items->count, items->displacement, items->rank);
    return weft_error(MPI_ERR_RMA_RANGE,
                      "the %" PRId64 " items at displacement %" PRIdPTR ", in units of %" PRIdPTR
                      " bytes, are not all in rank %d's window of %" PRIdPTR " bytes",
                      items->count, items->displacement, target->unit, items->rank, target->bytes);
}
