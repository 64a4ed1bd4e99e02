/* ranks: 2 3 */
/* guest: no */
/* The suite, on the fabric of examples/fabric. TEST_FAULT plants one of faults.h in it. */
#include "faults.h"
#include "suite.h"

extern const struct weft_fabric unix_socket_fabric;

static bool start_transports(const struct weft_network_host *host)
{
    struct weft_opening opening = {};
    weft_network_start(host);
    REQUIRE(weft_network_try(with_fault(&unix_socket_fabric, getenv("TEST_FAULT")), 0, &opening),
            opening.why);
    CHECK(weft_network_reaches_all(&opening));
    return true;
}

static const struct weft_transport *transport_to(int)
{
    return &weft_network_transport;
}

int main(void)
{
    return run_suite();
}
