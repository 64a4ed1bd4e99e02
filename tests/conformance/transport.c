/* ranks: 2 3 */
/* also with: WEFT_SINGLE_COPY=off */
/* The suite, on whatever WEFT_TRANSPORTS selects. */
#include "suite.h"

#include "transports/selection.h"

static bool start_transports(const struct weft_network_host *host)
{
    return weft_transports_select(host);
}

static const struct weft_transport *transport_to(int process)
{
    return weft_transport_to(process);
}

int main(void)
{
    return run_suite();
}
