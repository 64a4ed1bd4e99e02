/* The process's one endpoint: opening it, connecting it to every peer, and closing it.
 *
 * Connections cannot wait for their first use. psm2_ep_connect() blocks until the peer polls, it
 * takes no time limit below two seconds, and after a timeout a second try fails an assertion. */
#pragma once

#include "transports/net/port.h"
#include "transports/psm2/library.h"

/* Constant while the fabric runs. */
extern struct weft_psm2_endpoint {
    psm2_ep_t handle;
    psm2_epid_t id;
    psm2_mq_t queue;
} weft_psm2_endpoint;

/* Loads the library only if there is an adapter. Fills in all of the opening but its traits. */
bool weft_psm2_endpoint_open(uint64_t secret, struct weft_opening *opening);

/* By every process, with the opening as that has left it. Returns an address for each process, or
 * null for one that is not reached in this way; release them with free(). If this process has no
 * endpoint, or any has failed to connect, it returns null and the opening says why. */
psm2_epaddr_t *weft_psm2_endpoint_connect(struct weft_network *network,
                                          struct weft_opening *opening);

/* Whether the library reaches that process through memory, and not through the adapter. */
bool weft_psm2_is_neighbour(const struct weft_network *network, int process);

/* It waits for the peers to close theirs, but the library limits that to a few seconds. */
void weft_psm2_endpoint_close(int mode);

void weft_psm2_survey(FILE *out);
