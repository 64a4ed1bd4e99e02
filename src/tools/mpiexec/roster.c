#include "tools/mpiexec/roster.h"

#include "tools/mpiexec/fail.h"
#include "util/fatal.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum membership { NOT_JOINED, JOINED, LEFT };

struct rank {
    const struct program *program;
    pid_t process;
    enum membership membership;
};

struct verdict verdict;

static struct rank *ranks;
static int size, running;

/* A job is all MPI or not at all: with a rank of each kind, one waits for the other for ever. */
static bool any_joined;
static int absentee = -1;

void roster_create(const struct options *options)
{
    ranks = weft_allocate_zeroed((size_t)options->size, sizeof *ranks);
    for (int i = 0; i < options->program_count; i++)
        for (int j = 0; j < options->programs[i].ranks; j++)
            ranks[size++].program = &options->programs[i];
}

const struct program *roster_program(int rank)
{
    return ranks[rank].program;
}

pid_t roster_process(int rank)
{
    return ranks[rank].process;
}

int roster_running(void)
{
    return running;
}

bool roster_is_member(int rank)
{
    return ranks[rank].membership == JOINED;
}

void roster_started(int rank, pid_t process)
{
    ranks[rank].process = process;
    running++;
}

void roster_fail(int status, const char *format, ...)
{
    if (verdict.ends_job)
        return;
    verdict.ends_job = true;
    if (verdict.status == 0)
        verdict.status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict.reason, sizeof verdict.reason, format, arguments);
    va_end(arguments);
}

static const char *name_of(int rank)
{
    return ranks[rank].program->arguments[0];
}

static void check_for_absentee(void)
{
    if (any_joined && absentee >= 0)
        roster_fail(EXIT_FAILURE, "rank %d (%s) exited without calling MPI_Init, which others did",
                    absentee, name_of(absentee));
}

void roster_reported(struct weft_report report)
{
    int rank = report.rank;
    switch (report.kind) {
    case WEFT_REPORT_JOINED:
        if (ranks[rank].membership != NOT_JOINED)
            roster_fail(EXIT_FAILURE, "rank %d (%s) called MPI_Init in a second program", rank,
                        name_of(rank));
        ranks[rank].membership = JOINED;
        any_joined = true;
        check_for_absentee();
        break;
    case WEFT_REPORT_LEFT:
        ranks[rank].membership = LEFT;
        break;
    case WEFT_REPORT_ABORTED:
        roster_fail(weft_abort_status(report.value), "rank %d (%s) aborted the job with code %d",
                    rank, name_of(rank), report.value);
        break;
    case WEFT_REPORT_CANNOT_RUN:
        roster_fail(report.value == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN,
                    "cannot run '%s' as rank %d: %s", name_of(rank), rank, strerror(report.value));
        break;
    }
}

static void judge_exit(int rank, int status)
{
    enum membership membership = ranks[rank].membership;
    if (membership == JOINED) {
        roster_fail(status ? status : EXIT_FAILURE,
                    "rank %d (%s) exited with status %d without calling MPI_Finalize", rank,
                    name_of(rank), status);
    } else if (status != 0 && !verdict.ends_job) {
        if (membership == NOT_JOINED || verdict.status == 0)
            roster_fail(status, "rank %d (%s) exited with status %d", rank, name_of(rank), status);
        /* After MPI_Finalize nobody waits for it, and the others may have results to write. */
        verdict.ends_job = membership == NOT_JOINED;
    } else if (membership == NOT_JOINED) {
        absentee = rank;
        check_for_absentee();
    }
}

void roster_reaped(pid_t process, int wait_status)
{
    int rank = 0;
    while (rank < size && ranks[rank].process != process)
        rank++;
    if (rank == size)
        return;
    ranks[rank].process = 0;
    running--;
    if (WIFEXITED(wait_status)) {
        judge_exit(rank, WEXITSTATUS(wait_status));
        return;
    }
    int signal = WTERMSIG(wait_status);
    roster_fail(EXIT_SIGNAL_BASE + signal, "rank %d (%s) was killed by signal %d (%s)", rank,
                name_of(rank), signal, strsignal(signal));
}
