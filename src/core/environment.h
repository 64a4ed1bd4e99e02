/* How this process was started, as the keys of MPI_INFO_ENV. */
#pragma once

#include "core/info.h"

/* Without `argv`, the command line comes from the system. `ranks` is 0 while it is unknown. */
void weft_environment_describe(struct weft_info *info, int argc, char *const *argv, int ranks);
