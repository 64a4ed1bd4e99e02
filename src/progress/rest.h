/* How the watcher and the helper sleep: on their alarms, and on the network if there is one. */
#pragma once

#include "progress/lane.h"
#include "transports/net/network.h"

/* Returns whether it found work on the network. */
static inline bool weft_rest(struct weft_alarm *alarm, uint32_t seen, int64_t nanoseconds,
                             enum weft_interest interest)
{
    if (weft_shared.networked)
        return weft_network_wait(alarm, seen, nanoseconds, interest);
    weft_alarm_wait(alarm, seen, nanoseconds);
    return false;
}
