/* Finds dead peers that this rank has nothing to send to: once in each period, every port has its
 * fabric probe them. It sets no alarm, since a rank in which no thread waits has no use for that.
 */
#include "transports/net/port.h"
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
    port->network->fabric->probe(port);
    free(task);
}

void weft_network_probe_if_due(struct weft_network *network)
{
    time_t now = coarse_seconds();
    time_t due = atomic_load_explicit(&network->probe_time, memory_order_relaxed);
    if (now < due ||
        !atomic_compare_exchange_strong_explicit(&network->probe_time, &due, now + period(),
                                                 memory_order_relaxed, memory_order_relaxed))
        return;
    for (int port = 0; port < WEFT_PORTS; port++) {
        if (!weft_port_queues(&network->ports[port]))
            continue;
        struct weft_port_task *task = weft_allocate(sizeof *task);
        task->run = probe_port;
        weft_port_post(&network->ports[port], task);
    }
}
