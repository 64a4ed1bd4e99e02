/* Which transport carries the messages between this process and another. Both choose alike. */
#pragma once

#include "transports/net/network.h"

/* By every process. Starts the networks that the job needs, and returns whether there are any. Ends
 * the process if some peer is left with no way to it. */
bool weft_transports_select(const struct weft_network_host *host);

const struct weft_transport *weft_transport_to(int process);
