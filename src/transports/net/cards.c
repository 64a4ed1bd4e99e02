/* What the processes know of each other's fabrics. */
#include "launch/directory.h"
#include "launch/job.h"
#include "transports/net/claim.h"
#include "transports/net/port.h"
#include "util/settings.h"

bool weft_psm2_is_claimed;

enum { MANUAL_PATIENCE_FACTOR = 60 };

static_assert(sizeof(struct weft_card) <= WEFT_CARD_BYTES, "the directory has room for it");

const struct weft_card *weft_network_card(const struct weft_network *network, int process)
{
    return weft_directory_look_up(network->card, process);
}

int64_t weft_network_patience(const struct weft_network *network, int process)
{
    bool is_manual = weft_network_card(network, process)->is_manual;
    double seconds = weft_settings.connect_timeout * (is_manual ? MANUAL_PATIENCE_FACTOR : 1);
    return seconds < 1e9 ? (int64_t)(seconds * (double)WEFT_SECOND) : INT64_MAX / 4;
}

void weft_network_fail(const struct weft_network *network, int process, const char *what,
                       const char *why)
{
    if (weft_directory_all_signed_out())
        return;
    const struct weft_card *own = weft_network_card(network, weft_job.rank);
    char cause[WEFT_CAUSE_BYTES];
    snprintf(cause, sizeof cause, "rank %d (%s, %s) %s rank %d (%s): %s", weft_job.rank,
             own->device, own->location, what, process,
             weft_network_card(network, process)->location, why);
    weft_network_host.fail(cause);
}
