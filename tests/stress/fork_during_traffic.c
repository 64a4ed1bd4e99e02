/* ranks: 2 */
/* also with: WEFT_SINGLE_COPY=off */
/* Beyond the standard, which is silent on fork: one thread calls fork() and system() while another
 * exchanges messages. A child can read and overwrite its copy of a buffer MPI has used, and the
 * parent's data and traffic are unharmed. */
#include "check.h"
#include <sys/wait.h>
#include <unistd.h>

enum { N = 1 << 18, CHILDREN = 30 };
static atomic_int forking = 1;
static int *used, *out, *in;

static void forker(void)
{
    for (int i = 0; i < (emulated ? 5 : CHILDREN); i++) {
        int status;
        pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            int intact = is_ramp(used, N, 1);
            ramp(used, N, -N), ramp(out, N, -N), ramp(in, N, -N);
            _exit(intact ? 3 : 4);
        }
        CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 3);
        CHECK(is_ramp(used, N, 1));
        status = system("exit 7"); // NOLINT(cert-env33-c): the call under test
        CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 7);
    }
    forking = 0;
}

static void traffic(void)
{
    for (int round = 0, more = 1; more; round++) {
        int n = round % 2 ? N : 100;
        MPI_Sendrecv(ramp(out, n, round + rank), n, MPI_INT, 1 - rank, 0, in, n, MPI_INT, 1 - rank,
                     0, WORLD, MPI_STATUS_IGNORE);
        CHECK(is_ramp(in, n, round + 1 - rank));
        more = forking;
        MPI_Allreduce(MPI_IN_PLACE, &more, 1, MPI_INT, MPI_MAX, WORLD);
    }
}

static void role(int id)
{
    id ? forker() : traffic();
}

int main(void)
{
    start(2);
    used = ints(N), out = ints(N), in = ints(N);
    MPI_Sendrecv(ramp(out, N, 1), N, MPI_INT, 1 - rank, 0, used, N, MPI_INT, 1 - rank, 0, WORLD,
                 MPI_STATUS_IGNORE);
    run_threads(2, role);
    free(used), free(out), free(in);
    return finish();
}
