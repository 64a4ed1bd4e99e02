/* The protocol is in failure.h. The directory tells the other processes, whose sleepers look at it
 * once a second. A job with no network never touches it. */
#include "progress/failure.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "progress/lane.h"
#include "progress/threads.h"
#include "transports/net/network.h"

#include <pthread.h>
#include <sched.h>

/* In the directory, which stays open after a halt. Release and acquire: it publishes the text. */
static _Atomic(const char *) cause_of_halt;

void weft_failure_declare(const char *cause)
{
    weft_directory_state(WEFT_TOPIC_FAILURE, cause);
    /* The watcher wakes the next sleeper as it leaves, and so on. */
    weft_alarm_sound(&weft_shared.doorway.bell->chimes);
}

bool weft_failure_is_declared(void)
{
    return weft_unlikely(weft_shared.networked) && weft_directory_failure();
}

bool weft_failure_dooms(const struct weft_request *request)
{
    return weft_failure_is_declared() && weft_request_lanes(request);
}

static void seize(struct weft_guard *guard)
{
    while (!weft_guard_acquire(weft_self(), guard))
        sched_yield();
}

static void halt(void)
{
    weft_progress_threads_stop();
    for (unsigned lane = 0; lane < WEFT_LANES; lane++) {
        seize(&weft_lanes[lane].routines);
        seize(&weft_lanes[lane].receive.guard);
        seize(&weft_lanes[lane].send.guard);
    }
    weft_network_halt();
    int node = weft_job_node_of(weft_job.rank);
    for (int process = 0; process < weft_job.size; process++)
        while (weft_job_node_of(process) == node && weft_directory_is_copying(process))
            sched_yield();
    atomic_store_explicit(&cause_of_halt, weft_directory_failure(), memory_order_release);
}

bool weft_failure_halt(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!weft_failure_is_declared())
        return false;
    pthread_once(&once, halt);
    return true;
}

bool weft_failure_give_up(struct weft_request *request)
{
    if (!weft_failure_dooms(request))
        return false;
    weft_failure_halt();
    /* Several threads may ask for the status of one request. */
    static pthread_mutex_t giving_up = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&giving_up);
    if (!weft_request_done(request)) {
        request->outcome = (struct weft_outcome){
            .source = WEFT_ANY_SOURCE, .tag = WEFT_ANY_TAG, .fault = WEFT_FAULT_NETWORK};
        weft_request_finish(request);
    }
    pthread_mutex_unlock(&giving_up);
    return true;
}

const char *weft_failure_cause(void)
{
    return atomic_load_explicit(&cause_of_halt, memory_order_acquire);
}

bool weft_failure_try_begin_copies(void)
{
    return !weft_shared.networked || weft_directory_try_begin_copy();
}

void weft_failure_end_copies(void)
{
    if (weft_shared.networked)
        weft_directory_end_copy();
}
