/* mpiexec is two processes, so that either can clear up when the other is killed. This, the front,
 * is the one that the user started: it passes signals to its child, the keeper, and returns its
 * status. Ranks stay in the user's process group, where they share the terminal and its job
 * control like any other program. */
#include "tools/mpiexec/descendants.h"
#include "tools/mpiexec/fail.h"
#include "tools/mpiexec/keeper.h"
#include "util/settings.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Otherwise the files that we open would take their numbers. */
static void fill_closed_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            must(open("/dev/null", O_RDWR), "open /dev/null");
}

/* Not those that we were told to ignore, as by nohup. */
static sigset_t signals_to_forward(void)
{
    static const int candidates[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < weft_length_of(candidates); i++) {
        struct sigaction action;
        if (sigaction(candidates[i], nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, candidates[i]);
    }
    return set;
}

/* A shell stops its script on Ctrl-C only if the command died of it. */
static void die_of_interrupt(void)
{
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    raise(SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
}

static int wait_for_keeper(pid_t keeper, sigset_t awaited)
{
    sigaddset(&awaited, SIGCHLD);
    bool interrupted = false;
    int status;
    while (waitpid(keeper, &status, WNOHANG) == 0) {
        siginfo_t info;
        int signal = sigwaitinfo(&awaited, &info);
        if (signal < 0 || signal == SIGCHLD)
            continue;
        /* The terminal has told the ranks too, and it is for them (a debugger, say) to decide. */
        bool is_keystroke = info.si_code == SI_KERNEL && signal != SIGHUP;
        if (!is_keystroke)
            kill(keeper, signal);
        interrupted |= is_keystroke && signal == SIGINT;
    }
    if (WIFSIGNALED(status)) {
        descendants_kill();
        warnx("the job's keeper was killed by signal %d (%s)", WTERMSIG(status),
              strsignal(WTERMSIG(status)));
        return EXIT_SIGNAL_BASE + WTERMSIG(status);
    }
    if (interrupted && WEXITSTATUS(status) == EXIT_SIGNAL_BASE + SIGINT)
        die_of_interrupt();
    return WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
    fill_closed_standard_streams();
    setvbuf(stderr, nullptr, _IOLBF, 0);
    const struct options *options = options_parse(argc, argv);
    weft_settings_load(); /* one complaint about a bad value, and not one from every rank */

    sigset_t forwarded = signals_to_forward(), blocked = forwarded, rank_mask;
    sigaddset(&blocked, SIGCHLD);
    sigaddset(&blocked, SIGPIPE);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &blocked, &rank_mask);

    descendants_adopt();
    pid_t front = getpid();
    pid_t keeper = must(fork(), "start a process");
    if (keeper == 0)
        return keeper_run(options, front, &forwarded, &rank_mask);
    return wait_for_keeper(keeper, forwarded);
}
