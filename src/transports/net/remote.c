/* Threads race to install a remote or a route, and losers free theirs. The exchange releases, and
 * pairs with the acquire of each look-up. */
#include "transports/net/remote.h"

#include "launch/job.h"
#include "transports/net/link.h"
#include "util/fatal.h"
#include "util/install.h"

#include <stdlib.h>

static _Atomic(struct weft_remote *) *remotes;

void weft_remotes_start(void)
{
    remotes = weft_allocate_zeroed((size_t)weft_job.size, sizeof *remotes);
}

static struct weft_remote *existing_remote(int process)
{
    return atomic_load_explicit(&remotes[process], memory_order_acquire);
}

static struct weft_route *existing_route(struct weft_remote *remote, int lane)
{
    return atomic_load_explicit(&remote->own_routes[lane], memory_order_acquire);
}

static WEFT_COLD struct weft_remote *create_remote(int process)
{
    struct weft_remote *remote = weft_allocate_lines(sizeof *remote);
    remote->base.port = &weft_network_to(process)->ports[WEFT_BASE_PORT];
    remote->base.process = process;
    weft_control_init(&remote->control, &remote->base);
    weft_fetcher_init(&remote->fetcher, &remote->base);
    weft_supplier_init(&remote->supplier, &remote->base);
    return weft_install_or_free(&remotes[process], remote);
}

struct weft_remote *weft_remote(int process)
{
    struct weft_remote *remote = existing_remote(process);
    return weft_likely(remote) ? remote : create_remote(process);
}

struct weft_route *weft_route_to(int process, int port)
{
    struct weft_remote *remote = weft_remote(process);
    if (port == WEFT_BASE_PORT)
        return &remote->base;
    struct weft_route *route = existing_route(remote, port - 1);
    if (route)
        return route;
    struct weft_route *fresh = weft_allocate_lines(sizeof *fresh);
    fresh->port = &remote->base.port->network->ports[port];
    fresh->process = process;
    return weft_install_or_free(&remote->own_routes[port - 1], fresh);
}

static bool settle_route(struct weft_route *route)
{
    return !route || (!route->sources && weft_route_fabric(route)->settle(route));
}

bool weft_remotes_settle(void)
{
    bool settled = true;
    for (int process = 0; process < weft_job.size; process++) {
        struct weft_remote *remote = existing_remote(process);
        if (!remote)
            continue;
        settled &= settle_route(&remote->base);
        for (int lane = 0; lane < WEFT_LANES; lane++)
            settled &= settle_route(existing_route(remote, lane)) &&
                       !weft_outbound_is_moving(remote, lane);
    }
    return settled;
}

void weft_remotes_stop(void)
{
    for (int process = 0; process < weft_job.size; process++) {
        struct weft_remote *remote = existing_remote(process);
        if (!remote)
            continue;
        for (int lane = 0; lane < WEFT_LANES; lane++) {
            weft_outbound_free(remote, lane);
            weft_inbound_free(remote, lane);
            free(existing_route(remote, lane));
        }
        free(remote);
    }
    free((void *)remotes);
}
