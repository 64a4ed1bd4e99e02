/* How this process was started, as the keys of MPI_INFO_ENV. */
#pragma once

#include "core/info.h"

/* Without `argv`, the command line comes from the system. Sets only the keys that are known
 * before MPI_Init. */
void weft_environment_describe(struct weft_info *info, int argc, char *const *argv);
