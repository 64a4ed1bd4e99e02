/* Starting and stopping the engine. */
#include "progress/engine.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "progress/failure.h"
#include "progress/match.h"
#include "progress/outlet.h"
#include "progress/poll.h"
#include "progress/routine.h"
#include "progress/threads.h"
#include "progress/transfer.h"
#include "progress/widen.h"
#include "transports/net/network.h"
#include "transports/selection.h"
#include "util/settings.h"

struct weft_lane weft_lanes[WEFT_LANES];
struct weft_shared weft_shared;

static void start_transports(void)
{
    weft_shared.doorway = weft_shm_start();
    weft_directory_open();
    static const enum weft_holding holding[] = {
        [WEFT_PROGRESS_COOPERATIVE] = WEFT_HOLD_FOR_HELPER,
        [WEFT_PROGRESS_DEDICATED] = WEFT_HOLD_FOR_POLLERS,
        [WEFT_PROGRESS_MANUAL] = WEFT_HOLD_NOTHING,
    };
    weft_shared.networked = weft_transports_select(
        &(struct weft_network_host){.bell = weft_shared.doorway.bell,
                                    .pager = weft_shared.doorway.pager,
                                    .adopt = weft_inlet_adopt,
                                    .finish = weft_transfer_finish,
                                    .fail = weft_failure_declare,
                                    .holding = holding[weft_settings.progress]});
}

static void stop_transports(void)
{
    if (weft_shared.networked)
        weft_network_stop();
    weft_directory_close();
    weft_shm_stop();
}

/* A peer may still need this process to connect, or to acknowledge what it sends again. */
static bool linger(struct weft_endpoint *self)
{
    enum { NAP_MICROSECONDS = 100 };
    while (!weft_failure_halt()) {
        if (weft_network_try_leave())
            return true;
        if (!weft_poll_lanes(self, WEFT_ALL_LANES))
            usleep(NAP_MICROSECONDS);
    }
    return false;
}

void weft_engine_start(void)
{
    start_transports();
    cpu_set_t cpus = weft_job_cpus();
    weft_shared.crowded = CPU_COUNT(&cpus) > 0 && weft_job.size > CPU_COUNT(&cpus);
    weft_guards_start();
    for (unsigned number = 0; number < WEFT_LANES; number++) {
        struct weft_lane *lane = &weft_lanes[number];
        weft_guard_init(&lane->send.guard, weft_outlet_handle, weft_outlets_defer);
        weft_guard_init(&lane->receive.guard, weft_match_handle, weft_match_defer);
        weft_guard_init(&lane->routines, weft_routine_handle, weft_routines_defer);
        lane->send.lane = number;
        lane->receive.recent_guest = WEFT_NO_CONTEXT;
        lane->receive.matcher.label = (uint8_t)(number + 1);
    }
    weft_endpoints_start();
    weft_peers_start();
    weft_contexts_start();
    weft_widen_start();
    weft_progress_threads_start();
}

void weft_engine_flush(void)
{
    for (struct weft_request *send; (send = weft_abandoned_send_take());)
        weft_request_wait(send);
}

bool weft_engine_leave(void)
{
    weft_progress_threads_stop();
    return !weft_shared.networked || linger(weft_self());
}

void weft_engine_stop(void)
{
    struct weft_endpoint *self = weft_self();
    /* For receives that the program freed before their messages were read. */
    while (weft_poll_lanes(self, WEFT_ALL_LANES))
        continue;
    for (unsigned number = 0; number < WEFT_LANES; number++) {
        struct weft_receive_half *half = &weft_lanes[number].receive;
        weft_guard_nudge(self, &half->guard);
        weft_matcher_clear(self, &half->matcher);
    }
    atomic_store(&weft_shared.active, 0);
    weft_peers_stop();
    weft_contexts_stop();
    weft_endpoints_stop();
    stop_transports();
}
