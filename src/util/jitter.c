#include "util/jitter.h"

#include <ck_pr.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef WEFT_JITTER
void weft_race_window(void)
{
    static thread_local unsigned seed;
    if (!seed)
        seed = (unsigned)gettid();
    int draw = rand_r(&seed) % 8192;
    if (draw == 0)
        usleep(100);
    else if (draw < 32)
        sched_yield();
    else if (draw < 256)
        for (int spin = 0; spin < draw; spin++)
            ck_pr_stall();
}
#endif
