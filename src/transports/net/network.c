/* Starting, polling, waiting for and leaving the network.
 *
 * A sleeper arms every port and then has each polled, so a completion either is found or raises an
 * event. Whatever a poll finds for the engine rings the bell or pages the helper, which ends the
 * sleep before it begins. An event disarms its port for both sleepers, so whoever takes one wakes
 * both. */
#include "transports/net/network.h"

#include "launch/directory.h"
#include "transports/net/link.h"
#include "transports/net/remote.h"

/* A thread whose lanes all have their own ports shares the base port's lines this rarely. */
enum { POLLS_PER_BASE_POLL = 8 };

/* A deadline stays overdue while a thread that is not running holds the base port. */
#define LEAST_SLEEP (50 * WEFT_MICROSECOND)

#define BASE_BIT (UINT64_C(1) << WEFT_BASE_PORT)

void weft_network_start(const struct weft_fabric *fabric, const struct weft_network_host *host)
{
    weft_network.fabric = fabric;
    weft_network.host = *host;
    weft_alarm_open_socket(&host->bell->chimes);
    weft_alarm_open_socket(&host->pager->pages);
    weft_remotes_start();
    weft_network.limits = fabric->start();
}

static struct weft_port *first_port_with_tasks(void)
{
    for (int port = 0; port < WEFT_PORTS; port++)
        if (!weft_stack_empty(&weft_network.ports[port].inbox))
            return &weft_network.ports[port];
    return NULL;
}

/* A task may post to any other port. */
static void run_last_tasks(void)
{
    for (struct weft_port *port; (port = first_port_with_tasks());)
        weft_port_insist(port);
}

bool weft_network_try_leave(void)
{
    static bool signed_out;
    weft_network_check_peers();
    run_last_tasks();
    if (!signed_out && weft_remotes_settle()) {
        weft_directory_sign_out();
        signed_out = true;
    }
    return weft_directory_all_signed_out();
}

void weft_network_stop(void)
{
    run_last_tasks();
    weft_fetchers_stop();
    weft_network.fabric->stop();
    weft_remotes_stop();
    for (int port = 0; port < WEFT_PORTS; port++)
        weft_inbound_free_spares(&weft_network.ports[port]);
    weft_alarm_close_socket(&weft_network.host.bell->chimes);
    weft_alarm_close_socket(&weft_network.host.pager->pages);
}

void weft_network_halt(void)
{
    for (int port = 0; port < WEFT_PORTS; port++)
        weft_port_seize(&weft_network.ports[port]);
    weft_network.fabric->halt();
}

/* Acquire: pairs with weft_port_equip(). */
static uint64_t equipped_ports(void)
{
    return atomic_load_explicit(&weft_network.equipped, memory_order_acquire);
}

bool weft_network_poll(uint64_t lanes)
{
    static _Thread_local unsigned polls;
    uint64_t wanted = lanes << 1 & ((UINT64_C(1) << WEFT_PORTS) - 1);
    uint64_t ports = wanted & equipped_ports();
    if (ports != wanted || !ports || ++polls % POLLS_PER_BASE_POLL == 0)
        ports |= BASE_BIT;
    bool any = false;
    weft_for_each_bit(port, ports)
        any |= weft_port_poll(&weft_network.ports[port]);
    return any;
}

void weft_network_check_peers(void)
{
    weft_network.fabric->check_peers();
}

bool weft_network_wait(struct weft_alarm *alarm, uint32_t seen, int64_t nanoseconds,
                       enum weft_interest interest)
{
    const struct weft_fabric *fabric = weft_network.fabric;
    if (interest == WEFT_WAKE_FOR_NOTHING) {
        weft_alarm_wait_with(alarm, seen, nanoseconds, -1);
        return false;
    }
    bool any = false;
    weft_for_each_bit(port, equipped_ports()) {
        fabric->arm(&weft_network.ports[port], interest == WEFT_WAKE_IF_URGENT);
        any |= weft_port_insist(&weft_network.ports[port]);
    }
    int64_t left = weft_clamp(fabric->deadline() - weft_nanoseconds(), LEAST_SLEEP, nanoseconds);
    if (weft_alarm_wait_with(alarm, seen, left, weft_network.limits.descriptor)) {
        fabric->acknowledge_events();
        weft_network_call(UINT64_MAX);
    }
    return any;
}

static size_t largest_payload(void)
{
    return WEFT_PACKET_PAYLOAD;
}

const struct weft_transport weft_network_transport = {
    .largest_payload = largest_payload,
    .connect = weft_outbound_connect,
    .refill = weft_outbound_refill,
    .notify = weft_outbound_notify,
    .advance = weft_inbound_advance,
    .throttle = weft_inbound_throttle,
    .tallies_to = weft_control_tallies_to,
    .read_tallies = weft_control_read_tallies,
    .place_of = weft_supplier_place_of,
    .fetch = weft_fetcher_fetch,
    .page = weft_control_page,
};
