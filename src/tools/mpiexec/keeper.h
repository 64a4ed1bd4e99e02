/* The process that starts a job's ranks, watches them, and sees to it that all of them end. */
#pragma once

#include "tools/mpiexec/options.h"

#include <signal.h>
#include <sys/types.h>

/* `parent` is the front, which passes on the signals in `forwarded`. Those are blocked, and
 * `rank_mask` is what was blocked before. Returns the job's exit status. */
int keeper_run(const struct options *job_options, pid_t parent, const sigset_t *forwarded,
               const sigset_t *rank_mask);
