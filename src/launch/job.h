/* A process's membership of its job, whether mpiexec started it or it runs alone. */
#pragma once

#include <sched.h>
#include <sys/types.h>

struct weft_job {
    int rank;
    int size;
    int program;     /* its place among those that colons separate on mpiexec's command line */
    int shared_file; /* an unnamed memory file, empty at first, that all ranks hold open */
    pid_t launcher;  /* an ancestor of every rank, or 0 for a process that runs alone */
};

/* Valid after weft_job_join(). */
extern struct weft_job weft_job;

void weft_job_join(void);

/* Ranks with the same number share memory. */
int weft_job_node_of(int rank);

/* Those of mpiexec, which taskset or a batch system may confine; empty if they cannot be read. */
cpu_set_t weft_job_cpus(void);

/* From here on, this process may exit without ending the job. */
void weft_job_leave(void);

/* Ends every rank; the job's exit status derives from `code`. */
[[noreturn]] void weft_job_abort(int code);
