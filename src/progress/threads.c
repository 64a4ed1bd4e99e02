#include "progress/threads.h"

#include "progress/lane.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>

static struct thread {
    pthread_t id;
    unsigned index;
} threads[WEFT_LANES];

static unsigned thread_count;
static _Atomic bool stopping;

bool weft_progress_threads_stopping(void)
{
    /* Relaxed: the helper reads it after an acquire of its pages, and pollers again and again. */
    return atomic_load_explicit(&stopping, memory_order_relaxed);
}

static void *run(void *argument)
{
    const struct thread *thread = argument;
    if (weft_settings.progress == WEFT_PROGRESS_COOPERATIVE) {
        pthread_setname_np(pthread_self(), "weft-helper");
        weft_helper_run();
    } else {
        char name[32];
        snprintf(name, sizeof name, "weft-poller-%u", thread->index);
        pthread_setname_np(pthread_self(), name);
        weft_poller_run(thread->index, thread_count);
    }
    return NULL;
}

void weft_progress_threads_start(void)
{
    if (weft_settings.progress == WEFT_PROGRESS_MANUAL)
        return;
    bool dedicated = weft_settings.progress == WEFT_PROGRESS_DEDICATED;
    thread_count = dedicated ? (unsigned)weft_settings.progress_threads : 1;

    /* The threads inherit a full mask, so signals go to the program's own. */
    sigset_t all, former;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    for (unsigned index = 0; index < thread_count; index++) {
        threads[index].index = index;
        int error = pthread_create(&threads[index].id, NULL, run, &threads[index]);
        if (error)
            weft_fatal("cannot start a progress thread: %s (WEFT_PROGRESS=manual needs none)",
                       strerror(error));
    }
    pthread_sigmask(SIG_SETMASK, &former, NULL);
}

void weft_progress_threads_stop(void)
{
    /* Relaxed: the wake publishes it. */
    atomic_store_explicit(&stopping, true, memory_order_relaxed);
    weft_pager_wake(weft_shared.limits.pager);
    for (unsigned index = 0; index < thread_count; index++)
        pthread_join(threads[index].id, NULL);
}
