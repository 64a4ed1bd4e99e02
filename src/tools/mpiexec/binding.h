/* Which CPUs each rank may run on. A rank gets its whole share of them, so that its threads have
 * room. */
#pragma once

#include "tools/mpiexec/options.h"

void binding_plan(const struct options *options);

/* In the rank's process. */
void binding_apply(int rank);
