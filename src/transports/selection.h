/* Which transport carries the messages between this process and another. Both choose alike. */
#pragma once

#include "transports/net/fabric.h"
#include "transports/transport.h"

/* What the network is to run on, or NULL if the job needs none. Ends the process if the settings
 * leave it no way to a peer. */
const struct weft_fabric *weft_select_fabric(void);

const struct weft_transport *weft_transport_to(int process);
