/* What is known of each rank, and what that means for the job. Makes no system call. */
#pragma once

#include "launch/protocol.h"
#include "tools/mpiexec/options.h"

struct verdict {
    bool ends_job;     /* whether the ranks that still run must be stopped */
    int status;        /* mpiexec's own */
    char reason[1024]; /* empty if all is well */
};

/* The first failure decides the status. */
extern struct verdict verdict;

void roster_create(const struct options *options);

const struct program *roster_program(int rank);

/* Events. */
void roster_started(int rank, pid_t process);
void roster_reported(struct weft_report report);
void roster_reaped(pid_t process, int wait_status);
void roster_fail(int status, const char *format, ...) WEFT_PRINTF(2);

/* 0 unless the rank runs. */
pid_t roster_process(int rank);

int roster_running(void);

/* Whether the rank is between MPI_Init and MPI_Finalize. */
bool roster_is_member(int rank);
