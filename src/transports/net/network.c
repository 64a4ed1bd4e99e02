/* Starting, polling, waiting for and leaving the network.
 *
 * A sleeper arms every port and then has each polled, so a completion either is found or raises an
 * event. Whatever a poll finds for the engine rings the bell or pages the helper, which ends the
 * sleep before it begins. An event disarms its port for both sleepers, so whoever takes one wakes
 * both. */
#include "transports/net/network.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "transports/net/link.h"
#include "transports/net/remote.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <stdlib.h>

/* A thread whose lanes all have their own ports shares the base port's lines this rarely. */
enum { POLLS_PER_BASE_POLL = 8 };

/* A deadline stays overdue while a thread that is not running holds the base port. */
constexpr int64_t LEAST_SLEEP = 50 * WEFT_MICROSECOND;

/* Between the polls of a fabric that cannot wake a sleeper. */
constexpr int64_t LONGEST_NAP = 10 * WEFT_MILLISECOND;

constexpr uint64_t BASE_BIT = UINT64_C(1) << WEFT_BASE_PORT;

/* In the order that they were tried in, and then null. */
static struct weft_network *networks[WEFT_MOST_FABRICS + 1];

/* Relaxed: a sleeper that sees it late wakes once more. Nobody empties a halted descriptor. */
static _Atomic bool halted;

#define for_each_network(network)                                                                  \
    for (struct weft_network **place = networks, *network; (network = *place); place++)

void weft_network_start(const struct weft_network_host *host)
{
    weft_network_host = *host;
    weft_alarm_open_socket(&host->bell->chimes);
    weft_alarm_open_socket(&host->pager->pages);
    weft_remotes_start();
    weft_holds_start(host->holding);
}

bool weft_network_try(const struct weft_fabric *fabric, int card, struct weft_opening *opening)
{
    struct weft_network *network = weft_allocate_lines(sizeof *network);
    network->fabric = fabric;
    network->card = card;
    for (int port = 0; port < WEFT_PORTS; port++)
        network->ports[port].network = network;
    if (!fabric->start(network, opening)) {
        opening->card.reach = 0;
        free(network);
        return false;
    }
    network->traits = opening->traits;
    network->traits.payload = weft_max(opening->traits.payload, WEFT_PACKET_PAYLOAD);
    opening->card.is_manual = weft_settings.progress == WEFT_PROGRESS_MANUAL;
    weft_directory_publish(card, &opening->card, sizeof opening->card);
    struct weft_network **end = networks;
    while (*end)
        end++;
    *end = network;
    return true;
}

/* All gave the same number if no bit of it was both set by one and clear in another. */
bool weft_network_reaches_all(const struct weft_opening *opening)
{
    uint32_t reach = opening->card.reach;
    uint64_t bits = weft_directory_meet((uint64_t)~reach << 32 | reach);
    return reach && !(bits >> 32 & bits);
}

struct weft_network *weft_network_to(int process)
{
    for_each_network(network)
        if (weft_network_card(network, process)->reach ==
            weft_network_card(network, weft_job.rank)->reach)
            return network;
    weft_fatal("rank %d has no way to rank %d", weft_job.rank, process);
}

static struct weft_port *first_port_with_tasks(void)
{
    for_each_network(network)
        for (int port = 0; port < WEFT_PORTS; port++)
            if (!weft_stack_empty(&network->ports[port].inbox))
                return &network->ports[port];
    return nullptr;
}

/* A task may post to any other port. */
static void run_last_tasks(void)
{
    weft_holds_release(UINT64_MAX);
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
    for_each_network(network) {
        weft_fetchers_stop(network);
        network->fabric->stop();
    }
    weft_remotes_stop();
    for_each_network(network) {
        for (int port = 0; port < WEFT_PORTS; port++)
            weft_inbound_free_spares(&network->ports[port]);
        free(network);
        *place = nullptr;
    }
    weft_holds_stop();
    weft_alarm_close_socket(&weft_network_host.bell->chimes);
    weft_alarm_close_socket(&weft_network_host.pager->pages);
}

void weft_network_halt(void)
{
    atomic_store_explicit(&halted, true, memory_order_relaxed);
    for_each_network(network) {
        for (int port = 0; port < WEFT_PORTS; port++)
            weft_port_seize(&network->ports[port]);
        network->fabric->halt();
    }
}

bool weft_network_poll(uint64_t lanes)
{
    static thread_local unsigned polls;
    weft_holds_release(lanes);
    uint64_t wanted = lanes << 1 & ((UINT64_C(1) << WEFT_PORTS) - 1);
    bool is_base_due = ++polls % POLLS_PER_BASE_POLL == 0, any = false;
    for_each_network(network) {
        uint64_t ports = wanted & weft_network_equipped(network);
        if (ports != wanted || !ports || is_base_due)
            ports |= BASE_BIT;
        weft_for_each_bit(port, ports)
            any |= weft_port_poll(&network->ports[port]);
    }
    return any;
}

void weft_network_check_peers(void)
{
    for_each_network(network)
        if (network->fabric->probe)
            weft_network_probe_if_due(network);
}

/* Naps double, for as long as this thread does nothing else between them. */
static thread_local struct {
    int64_t length, ended;
} nap;

static int64_t next_nap(bool found_work)
{
    bool was_busy = found_work || weft_nanoseconds() - nap.ended > WEFT_MILLISECOND / 2;
    return nap.length = weft_clamp(was_busy ? 0 : 2 * nap.length, LEAST_SLEEP, LONGEST_NAP);
}

static bool is_watched(const struct weft_network *network, enum weft_interest interest)
{
    if (atomic_load_explicit(&halted, memory_order_relaxed))
        return false;
    return interest == WEFT_WAKE_FOR_ANYTHING ||
           (interest == WEFT_WAKE_IF_URGENT && network->traits.tells_urgent);
}

static bool arm_and_poll(struct weft_network *network, bool urgent_only)
{
    bool any = false;
    weft_for_each_bit(port, weft_network_equipped(network)) {
        if (network->fabric->arm)
            network->fabric->arm(&network->ports[port], urgent_only);
        any |= weft_port_insist(&network->ports[port]);
    }
    return any;
}

bool weft_network_wait(struct weft_alarm *alarm, uint32_t seen, int64_t nanoseconds,
                       enum weft_interest interest)
{
    /* One for each network, and then the timer of the links that are held. */
    int descriptors[WEFT_MOST_FABRICS + 1];
    size_t count = 0;
    int64_t deadline = WEFT_NO_DEADLINE;
    bool any = false, must_nap = false;
    for_each_network(network) {
        descriptors[count++] = is_watched(network, interest) ? network->traits.descriptor : -1;
        if (!is_watched(network, interest))
            continue;
        any |= arm_and_poll(network, interest == WEFT_WAKE_IF_URGENT);
        must_nap |= network->traits.descriptor < 0;
        if (network->fabric->deadline)
            deadline = weft_clamp(network->fabric->deadline(), 0, deadline);
    }
    descriptors[count] = weft_holds_timer();

    int64_t left = weft_clamp(deadline - weft_nanoseconds(), LEAST_SLEEP, nanoseconds);
    if (must_nap)
        left = weft_clamp(next_nap(any), 0, left);
    unsigned readable = weft_alarm_wait_with(alarm, seen, left, descriptors, count + 1);
    nap.ended = weft_nanoseconds();
    weft_for_each_bit(index, readable) {
        if ((size_t)index == count) {
            weft_holds_expire();
            continue;
        }
        if (networks[index]->fabric->acknowledge_events)
            networks[index]->fabric->acknowledge_events();
        weft_network_call(UINT64_MAX);
    }
    return any;
}

static size_t largest_payload(int process)
{
    return weft_network_to(process)->traits.payload;
}

const struct weft_transport weft_network_transport = {
    .largest_payload = largest_payload,
    .least_fragment = WEFT_MOST_PAYLOAD,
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
