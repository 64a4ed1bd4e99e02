#include "tools/mpiexec/descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

void descendants_adopt(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* Also true of one that has ended, for it is not reaped here: its id cannot pass to another. */
static bool is_child(pid_t process)
{
    siginfo_t unused;
    return waitid(P_PID, (id_t)process, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Returns how many there were. */
static size_t kill_children(void)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return 0;
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, nullptr, 10);
        if (process > 0 && is_child(process) && kill(process, SIGKILL) == 0)
            count++;
    }
    closedir(processes);
    return count;
}

void descendants_kill(void)
{
    /* Each generation that dies leaves the next to us. */
    while (waitpid(-1, nullptr, WNOHANG) >= 0) {
        size_t killed = kill_children();
        if (killed == 0)
            return;
        while (killed-- > 0)
            wait(nullptr);
    }
}
