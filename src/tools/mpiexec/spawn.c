#include "tools/mpiexec/spawn.h"

#include "launch/protocol.h"
#include "tools/mpiexec/binding.h"
#include "tools/mpiexec/fail.h"
#include "tools/mpiexec/output.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

static pid_t launcher;
static int reports;
static int no_input;
static sigset_t rank_signal_mask;
static struct rlimit rank_file_limit;

static unsigned long inode_of(int descriptor)
{
    struct stat status;
    must(fstat(descriptor, &status), "examine a descriptor");
    return status.st_ino;
}

static void set_number(const char *name, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    must(setenv(name, text, true), "set a variable");
}

int spawn_prepare(const struct options *options, const sigset_t *mask)
{
    launcher = getpid();
    rank_signal_mask = *mask;
    getrlimit(RLIMIT_NOFILE, &rank_file_limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){rank_file_limit.rlim_max, rank_file_limit.rlim_max});
    no_input = must(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null");

    int memory = must(memfd_create("weft", 0), "create the job's shared memory");
    int ends[2];
    must(pipe(ends), "create a pipe");
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    reports = ends[1];

    char job[128];
    snprintf(job, sizeof job, WEFT_JOB_FORMAT, launcher, memory, inode_of(memory), reports,
             inode_of(reports));
    must(setenv("WEFT_JOB", job, true), "set a variable");
    set_number("WEFT_SIZE", options->size);

    binding_plan(options);
    output_prepare(options->size);
    return ends[0];
}

/* Looks for the program as a shell in its directory would, and then where mpiexec was started.
 * Returns errno. */
static int execute(const struct program *program)
{
    char *name = program->arguments[0];
    char home[PATH_MAX], path[2 * PATH_MAX];
    if (!getcwd(home, sizeof home))
        home[0] = '\0';
    if (program->directory) {
        if (chdir(program->directory) != 0)
            return errno;
        if (getcwd(path, sizeof path))
            setenv("PWD", path, true);
    }
    execvp(name, program->arguments);
    if (errno == ENOENT && name[0] != '/' && name[0] && home[0]) {
        snprintf(path, sizeof path, "%s/%s", home, name);
        execv(path, program->arguments);
    }
    return errno;
}

[[noreturn]] static void become_rank(const struct program *program, int rank, int output,
                                     int errors)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher)
        _exit(EXIT_FAILURE);
    if (rank != 0)
        dup2(no_input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    for (int i = 0; i < program->variable_count; i++)
        must(setenv(program->variables[i].name, program->variables[i].value, true),
             "set a variable");
    set_number("WEFT_RANK", rank);
    set_number("WEFT_APPNUM", program->index);
    binding_apply(rank);
    setrlimit(RLIMIT_NOFILE, &rank_file_limit);
    sigprocmask(SIG_SETMASK, &rank_signal_mask, nullptr);
    weft_report_send(reports, WEFT_REPORT_CANNOT_RUN, rank, execute(program));
    _exit(EXIT_CANNOT_RUN);
}

pid_t spawn_rank(const struct program *program, int rank)
{
    int output = output_open(STDOUT_FILENO);
    int errors = output < 0 ? -1 : output_open(STDERR_FILENO);
    pid_t process = errors < 0 ? -1 : fork();
    if (process == 0)
        become_rank(program, rank, output, errors);
    if (output > STDERR_FILENO)
        close(output);
    if (errors > STDERR_FILENO)
        close(errors);
    return process;
}
