#include "tools/mpiexec/keeper.h"

#include "tools/mpiexec/descendants.h"
#include "tools/mpiexec/fail.h"
#include "tools/mpiexec/output.h"
#include "tools/mpiexec/roster.h"
#include "tools/mpiexec/spawn.h"

#include <math.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

/* How long processes have to end by themselves once the job is over: ranks often fail together,
 * and the one that explains why may not be the first. */
constexpr double SETTLE_SECONDS = 0.2;

static const struct options *options;
static pid_t front;
static int events, signals, reports;
static bool has_children;
static double deadline = INFINITY; /* for killing whatever is left */
static int vanished = -1;          /* a rank whose MPI program ended inside its wrapper */

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void end_within(double seconds)
{
    if (isinf(deadline))
        deadline = now() + seconds;
}

enum { NO_RANK = -1 };

static void watch(int descriptor, int rank)
{
    struct epoll_event event = {.events = EPOLLIN | (rank == NO_RANK ? 0 : EPOLLONESHOT),
                                .data.fd = rank};
    must(epoll_ctl(events, EPOLL_CTL_ADD, descriptor, &event), "watch the job");
}

/* A script may go on long after the MPI program that it ran has died. */
static void watch_if_wrapped(int rank)
{
    enum { SPARE_DESCRIPTORS = 16 };
    struct flock claim = weft_rank_claim(rank);
    if (fcntl(reports, F_GETLK, &claim) != 0 || claim.l_pid == roster_process(rank))
        return;
    bool is_alive = claim.l_type != F_UNLCK;
    int descriptor = is_alive ? (int)syscall(SYS_pidfd_open, claim.l_pid, 0) : -1;
    if (descriptor < 0 && (!is_alive || errno == ESRCH))
        descriptor = eventfd(1, EFD_CLOEXEC); /* ready at once */
    if (descriptor > sysconf(_SC_OPEN_MAX) - SPARE_DESCRIPTORS)
        close(descriptor);
    else if (descriptor >= 0)
        watch(descriptor, rank);
}

static void read_reports(void)
{
    struct weft_report report;
    while (read(reports, &report, sizeof report) == sizeof report) {
        if (report.rank < 0 || report.rank >= options->size)
            continue;
        roster_reported(report);
        if (report.kind == WEFT_REPORT_JOINED)
            watch_if_wrapped(report.rank);
    }
}

static void reap(void)
{
    int status;
    pid_t process;
    while ((process = waitpid(-1, &status, WNOHANG)) > 0) {
        read_reports(); /* it wrote them before it ended */
        roster_reaped(process, status);
    }
    has_children = process == 0;
}

static void signal_ranks(int signal)
{
    for (int rank = 0; rank < options->size; rank++)
        if (roster_process(rank))
            kill(roster_process(rank), signal);
}

static void forward(int signal)
{
    signal_ranks(signal);
    if (signal == SIGUSR1 || signal == SIGUSR2)
        return;
    roster_fail(EXIT_SIGNAL_BASE + signal, "ending the job on signal %d (%s)", signal,
                strsignal(signal));
    end_within(options->grace);
}

static void read_signals(void)
{
    struct signalfd_siginfo signal;
    while (read(signals, &signal, sizeof signal) == sizeof signal) {
        /* What is sent to the whole process group comes a second time, from the front. */
        if (signal.ssi_signo != SIGCHLD && signal.ssi_pid == (uint32_t)front)
            forward((int)signal.ssi_signo);
    }
    if (getppid() != front) {
        roster_fail(EXIT_FAILURE, "ending the job, because mpiexec was killed");
        deadline = 0;
    }
}

static void handle_events(int timeout_ms)
{
    struct epoll_event event = {.data.fd = NO_RANK};
    epoll_wait(events, &event, 1, timeout_ms);
    read_signals();
    read_reports();
    reap();
    if (event.data.fd != NO_RANK && vanished < 0 && roster_is_member(event.data.fd))
        vanished = event.data.fd;
    if (verdict.ends_job || vanished >= 0)
        end_within(SETTLE_SECONDS);
}

static void start_ranks(void)
{
    for (int rank = 0; rank < options->size && isinf(deadline); rank++) {
        pid_t process = spawn_rank(roster_program(rank), rank);
        if (process < 0)
            roster_fail(EXIT_FAILURE, "cannot start rank %d: %s", rank, strerror(errno));
        else
            roster_started(rank, process);
        handle_events(0);
    }
}

static void wait_for_ranks(void)
{
    while (has_children && now() < deadline) {
        if (roster_running() == 0)
            end_within(SETTLE_SECONDS);
        handle_events(isinf(deadline) ? -1 : (int)fmin(fmax(deadline - now(), 0) * 1e3 + 1, 1e3));
    }
    /* Only now, since a wrapper that passes on its program's status says more. */
    if (vanished >= 0)
        roster_fail(EXIT_FAILURE, "rank %d (under %s) ended without calling MPI_Finalize", vanished,
                    roster_program(vanished)->arguments[0]);
}

static void listen_for_events(sigset_t wanted)
{
    sigaddset(&wanted, SIGCHLD);
    events = must(epoll_create1(EPOLL_CLOEXEC), "watch the job");
    signals = must(signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK), "watch the job");
    watch(signals, NO_RANK);
    watch(reports, NO_RANK);
    prctl(PR_SET_PDEATHSIG, SIGCHLD); /* read_signals() looks at who the parent is */
}

/* No rank is left to outlive us, and a reader that is stuck must not keep us for ever. */
static void become_mortal(sigset_t forwarded)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigdelset(&forwarded, SIGUSR1);
    sigdelset(&forwarded, SIGUSR2);
    if (getppid() != front) {
        sigaddset(&forwarded, SIGALRM);
        alarm(1);
    }
    pthread_sigmask(SIG_UNBLOCK, &forwarded, nullptr);
}

int keeper_run(const struct options *job_options, pid_t parent, const sigset_t *forwarded,
               const sigset_t *rank_mask)
{
    options = job_options;
    front = parent;
    prctl(PR_SET_NAME, "weft-keeper"); /* to outlive a kill of mpiexec by name */
    descendants_adopt();
    roster_create(options);
    reports = spawn_prepare(options, rank_mask);
    listen_for_events(*forwarded);

    start_ranks();
    output_start();
    wait_for_ranks();
    signal_ranks(SIGKILL);
    descendants_kill();

    become_mortal(*forwarded);
    bool output_is_whole = output_finish();
    if (verdict.reason[0])
        warnx("%s", verdict.reason);
    return verdict.status == 0 && !output_is_whole ? EXIT_FAILURE : verdict.status;
}
