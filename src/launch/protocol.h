/* What passes between mpiexec and its ranks.
 *
 * A rank finds WEFT_RANK, WEFT_SIZE, WEFT_APPNUM and WEFT_JOB in its environment. WEFT_JOB names
 * the launcher's process and two files that the launcher holds open and the rank inherits: the
 * shared memory, and a pipe on which every rank reports. Each is given as descriptor and inode,
 * since a wrapper may have closed the descriptor and something else may have its number. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/types.h>
#include <unistd.h>

#define WEFT_JOB_FORMAT "%d,%d:%lu,%d:%lu" /* launcher, shared memory, reports */

enum { WEFT_MAX_RANKS = 1 << 16 };

enum weft_report_kind {
    WEFT_REPORT_JOINED,
    WEFT_REPORT_LEFT,
    WEFT_REPORT_ABORTED,    /* the value is the error code */
    WEFT_REPORT_CANNOT_RUN, /* the value is errno */
};

struct weft_report {
    enum weft_report_kind kind;
    int rank;
    int value;
};

/* One write, which a pipe keeps whole. It fails only if the launcher is gone. */
static inline void weft_report_send(int pipe, enum weft_report_kind kind, int rank, int value)
{
    struct weft_report report = {kind, rank, value};
    if (TEMP_FAILURE_RETRY(write(pipe, &report, sizeof report)) < 0)
        _exit(EXIT_FAILURE);
}

/* The process that joins as a rank holds this lock on the pipe until it ends. Programs that it
 * starts inherit its environment, but not its locks. */
static inline struct flock weft_rank_claim(int rank)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = rank, .l_len = 1};
}

/* An exit status has eight bits, and a code that is not zero must not become success. */
static inline int weft_abort_status(int code)
{
    int status = code & 0xff;
    return status == 0 && code != 0 ? EXIT_FAILURE : status;
}
