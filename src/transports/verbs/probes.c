#include "transports/verbs/probes.h"

#include "transports/verbs/connection.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <stdlib.h>
#include <time.h>

enum { LONGEST_PERIOD = 1000 * 1000 * 1000 };

/* The coarse clock is only a read of memory, which a thread that spins can afford. */
static time_t coarse_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec;
}

static time_t period(void)
{
    double seconds = weft_settings.connect_timeout;
    return seconds < 1 ? 1 : seconds < LONGEST_PERIOD ? (time_t)seconds : LONGEST_PERIOD;
}

static void probe_port(struct weft_port_task *task, struct weft_port *port)
{
    struct weft_queues *queues = weft_port_queues(port);
    weft_chain_for_each(link, queues->opened)
        weft_connection_probe(weft_connection_at(link));
    free(task);
}

void weft_probes_send_if_due(void)
{
    static _Atomic time_t next; /* relaxed: it only picks one thread for each period */
    time_t now = coarse_seconds(), due = atomic_load_explicit(&next, memory_order_relaxed);
    if (now < due || !atomic_compare_exchange_strong_explicit(
                         &next, &due, now + period(), memory_order_relaxed, memory_order_relaxed))
        return;
    for (int port = 0; port < WEFT_PORTS; port++) {
        if (!weft_port_queues(&weft_network.ports[port]))
            continue;
        struct weft_port_task *task = weft_allocate(sizeof *task);
        task->run = probe_port;
        weft_port_post(&weft_network.ports[port], task);
    }
}
