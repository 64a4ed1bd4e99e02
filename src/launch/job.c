#include "launch/job.h"

#include "launch/protocol.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct weft_job weft_job;

static int reports = -1;

struct launcher_file {
    int descriptor;
    unsigned long inode;
};

static bool has_inode(int descriptor, unsigned long inode)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_ino == inode;
}

/* If the program closed its standard output, printf must not come to write into a file of ours. */
static int above_standard_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

static int open_launcher_file(pid_t launcher, struct launcher_file file, int mode)
{
    if (has_inode(file.descriptor, file.inode)) {
        fcntl(file.descriptor, F_SETFD, FD_CLOEXEC);
        return file.descriptor;
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", launcher, file.descriptor);
    struct stat status;
    bool is_there = stat(path, &status) == 0 && status.st_ino == file.inode;
    int descriptor = is_there ? above_standard_streams(open(path, mode | O_CLOEXEC)) : -1;
    if (descriptor < 0)
        weft_fatal("cannot reach the mpiexec that WEFT_JOB names: descriptor %d was not inherited, "
                   "and %s cannot be opened; to run as a job of one rank, unset WEFT_JOB",
                   file.descriptor, path);
    return descriptor;
}

static bool claim_rank(int pipe, int rank)
{
    struct flock lock = weft_rank_claim(rank);
    return fcntl(pipe, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

static int number_from_launcher(const char *name, long least, long most)
{
    long number;
    struct weft_setting setting = {.kind = WEFT_SETTING_INTEGER,
                                   .value = &number,
                                   .fallback = "",
                                   .least = least,
                                   .most = most};
    const char *text = getenv(name);
    if (!weft_setting_parse(&setting, text))
        weft_fatal("%s is '%s', which is not as mpiexec set it", name, text ? text : "");
    return (int)number;
}

static bool join_launched_job(const char *description)
{
    pid_t launcher;
    struct launcher_file memory, pipe;
    /* NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): mpiexec wrote them */
    if (sscanf(description, WEFT_JOB_FORMAT, &launcher, &memory.descriptor, &memory.inode,
               &pipe.descriptor, &pipe.inode) != 5)
        weft_fatal("WEFT_JOB is '%s', which is not as mpiexec set it", description);
    int size = number_from_launcher("WEFT_SIZE", 1, WEFT_MAX_RANKS);
    int rank = number_from_launcher("WEFT_RANK", 0, size - 1);
    int program = number_from_launcher("WEFT_APPNUM", 0, size - 1);

    int descriptor = open_launcher_file(launcher, pipe, O_WRONLY);
    if (!claim_rank(descriptor, rank)) {
        close(descriptor);
        return false;
    }
    reports = descriptor;
    weft_job = (struct weft_job){.rank = rank,
                                 .size = size,
                                 .program = program,
                                 .shared_file = open_launcher_file(launcher, memory, O_RDWR),
                                 .launcher = launcher};
    weft_report_send(reports, WEFT_REPORT_JOINED, rank, 0);
    return true;
}

/* Each of another launcher's processes would take itself for a whole job. */
static void refuse_other_launchers(void)
{
    static const char *const sizes[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < weft_length_of(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size && strtol(size, nullptr, 10) > 1)
            weft_fatal("%s is %s, so another launcher started this program; use Weft's mpiexec",
                       sizes[i], size);
    }
}

static void run_alone(void)
{
    int memory = above_standard_streams(memfd_create("weft", MFD_CLOEXEC));
    if (memory < 0)
        weft_fatal("cannot create the job's shared memory: %s", strerror(errno));
    weft_job = (struct weft_job){.rank = 0, .size = 1, .shared_file = memory};
}

void weft_job_join(void)
{
    const char *description = getenv("WEFT_JOB");
    if (!description)
        refuse_other_launchers();
    if (!description || !join_launched_job(description))
        run_alone();
    if (weft_job.rank == 0)
        weft_settings_warn_of_unknown();
}

int weft_job_node_of(int rank)
{
    return weft_settings.node_size ? (int)(rank / weft_settings.node_size) : 0;
}

cpu_set_t weft_job_cpus(void)
{
    cpu_set_t cpus;
    if (sched_getaffinity(weft_job.launcher, sizeof cpus, &cpus) != 0)
        CPU_ZERO(&cpus);
    return cpus;
}

void weft_job_leave(void)
{
    /* The pipe stays open, for it holds the claim on this rank. */
    if (reports >= 0)
        weft_report_send(reports, WEFT_REPORT_LEFT, weft_job.rank, 0);
}

void weft_job_abort(int code)
{
    fflush(stdout);
    if (reports >= 0)
        weft_report_send(reports, WEFT_REPORT_ABORTED, weft_job.rank, code);
    _exit(weft_abort_status(code));
}
