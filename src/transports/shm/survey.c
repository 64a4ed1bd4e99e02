#include "transports/shm/shm.h"

#include "util/settings.h"

#include <errno.h>
#include <sys/uio.h>
#include <sys/wait.h>

/* Returns 0 or an error number. A system that lets ranks read each other lets this read a child. */
static int try_single_copy(void)
{
    int leash[2];
    char byte = 0;
    if (pipe(leash) != 0)
        return errno;
    pid_t child = fork();
    if (child == 0) {
        close(leash[1]);
        _exit((int)read(leash[0], &byte, 1));
    }
    struct iovec place = {&byte, 1};
    int error = child > 0 && process_vm_readv(child, &place, 1, &place, 1, 0) == 1 ? 0 : errno;
    close(leash[0]);
    close(leash[1]);
    if (child > 0)
        waitpid(child, nullptr, 0);
    return error;
}

void weft_shm_survey(FILE *out)
{
    fprintf(out, "    Can start, with up to %d ranks on a node.\n", WEFT_SHM_MOST_PROCESSES);
    int error = weft_settings.single_copy == WEFT_SINGLE_COPY_OFF ? 0 : try_single_copy();
    if (weft_settings.single_copy == WEFT_SINGLE_COPY_OFF)
        fputs("    Large messages take two copies: WEFT_SINGLE_COPY is off.\n", out);
    else if (error)
        fprintf(out, "    Large messages take two copies: process_vm_readv fails (%s).\n",
                strerror(error));
    else
        fputs("    Large messages can take a single copy.\n", out);
}
