#include "progress/threads.h"

#include "launch/job.h"
#include "progress/lane.h"
#include "progress/placement.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <errno.h>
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
    return nullptr;
}

static void start(unsigned index, int cpu)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (cpu != WEFT_NO_CPU) {
        cpu_set_t cpus;
        CPU_ZERO(&cpus);
        CPU_SET(cpu, &cpus);
        pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
    }
    threads[index].index = index;
    int error = pthread_create(&threads[index].id, &attributes, run, &threads[index]);
    pthread_attr_destroy(&attributes);
    if (error == EINVAL && cpu != WEFT_NO_CPU)
        weft_fatal("the system refuses to run a progress thread on CPU %d (see WEFT_PROGRESS_CPUS)",
                   cpu);
    if (error)
        weft_fatal("cannot start a progress thread: %s (WEFT_PROGRESS=manual needs none)",
                   strerror(error));
}

static void warn_if_given(bool given, const char *name)
{
    if (given && weft_job.rank == 0)
        dprintf(STDERR_FILENO, "weft: ignoring %s, since WEFT_PROGRESS is not dedicated\n", name);
}

void weft_progress_threads_start(void)
{
    int cpus[WEFT_LANES] = {WEFT_NO_CPU};
    if (weft_settings.progress == WEFT_PROGRESS_DEDICATED) {
        thread_count = (unsigned)weft_settings.progress_threads;
        weft_place_pollers(cpus, (int)thread_count);
    } else {
        thread_count = weft_settings.progress == WEFT_PROGRESS_COOPERATIVE;
        warn_if_given(weft_settings.progress_threads > 1, "WEFT_PROGRESS_THREADS");
        warn_if_given(CPU_COUNT(&weft_settings.progress_cpus) > 0, "WEFT_PROGRESS_CPUS");
    }

    /* The threads inherit a full mask, so signals go to the program's own. */
    sigset_t all, former;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    for (unsigned index = 0; index < thread_count; index++)
        start(index, cpus[index]);
    pthread_sigmask(SIG_SETMASK, &former, nullptr);
}

void weft_progress_threads_stop(void)
{
    /* Relaxed: the wake publishes it. */
    atomic_store_explicit(&stopping, true, memory_order_relaxed);
    weft_alarm_sound(&weft_shared.doorway.pager->pages);
    for (unsigned index = 0; index < thread_count; index++)
        pthread_join(threads[index].id, nullptr);
    thread_count = 0;
}
