/* Starts ranks as children of this process. */
#pragma once

#include "tools/mpiexec/options.h"

#include <signal.h>
#include <sys/types.h>

/* Returns the descriptor, which does not block, from which to read the ranks' reports. Ranks will
 * start with the signals of `mask` blocked. */
int spawn_prepare(const struct options *options, const sigset_t *mask);

/* Returns -1, with errno set, if there is no new process. If there is one but it cannot run the
 * program, it reports that. */
pid_t spawn_rank(const struct program *program, int rank);
