/* The fabric on InfiniBand and RoCE: its start and end, and what it does with a completion. */
#include "launch/job.h"
#include "transports/net/remote.h"
#include "transports/verbs/datagrams.h"
#include "transports/verbs/switchboard.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <endian.h>
#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

/* Below this, to copy is cheaper than to register. */
enum { LEAST_EXPOSED = 128 << 10 };

static_assert(sizeof(struct weft_verbs_card) <= WEFT_ADDRESS_BYTES, "a card has room for it");
static_assert(WEFT_CM_NEVER == WEFT_NO_DEADLINE, "the manager's deadline is the fabric's");

/* It may come before this end of its connection has been opened. */
static void take_packet(struct weft_port *port, const struct ibv_wc *completion)
{
    const struct weft_packet *packet = weft_work_subject(completion->wr_id);
    if (completion->wc_flags & IBV_WC_WITH_IMM) {
        struct weft_route *route =
            weft_route_to((int)be32toh(completion->imm_data), weft_port_number(port));
        route->peer_has_finished = true;
        weft_switchboard_check_drained(route);
    } else if (completion->byte_len > 0) {
        if (!weft_packet_is_well_formed(packet, completion->byte_len))
            weft_fatal("rank %d got a packet that Weft did not send", weft_job.rank);
        weft_packet_receive(port, packet, completion->byte_len);
        struct weft_route *route = weft_route_to(packet->process, weft_port_number(port));
        if (route->connection)
            weft_connection_touch(route->connection);
    }
}

static void complete(struct weft_port *port, struct weft_queues *queues,
                     const struct ibv_wc *completion)
{
    void *subject = weft_work_subject(completion->wr_id);
    switch (completion->wr_id & WEFT_WORK_MASK) {
    case WEFT_WORK_SEND:
        weft_connection_complete(subject, completion->status);
        weft_switchboard_check_drained(((struct weft_connection *)subject)->route);
        break;
    case WEFT_WORK_RECEIVE:
        /* A receive that fails also fails its sender, which knows both ends. */
        if (completion->status == IBV_WC_SUCCESS)
            take_packet(port, completion);
        queues->counts.receive_completions++;
        weft_queues_repost(queues, subject);
        break;
    case WEFT_WORK_DATAGRAM_SEND:
        weft_datagram_complete_send(completion);
        break;
    default:
        weft_datagram_complete_receive(completion, weft_switchboard_take_datagram);
    }
}

static int poll_port(struct weft_port *port)
{
    struct weft_queues *queues = weft_port_queues(port);
    struct ibv_wc completions[WEFT_POLL_BATCH];
    int count = ibv_poll_cq(queues->completions, WEFT_POLL_BATCH, completions);
    if (count < 0)
        weft_fatal("rank %d cannot poll %s", weft_job.rank, weft_adapter.device.name);
    queues->counts.polls += count > 0;
    for (int index = 0; index < count; index++)
        complete(port, queues, &completions[index]);
    if (weft_port_number(port) == WEFT_BASE_PORT)
        weft_switchboard_keep_time();
    return count;
}

/* The peer's adapter acknowledges a probe by itself, for as long as the process exists. */
static void probe(struct weft_port *port)
{
    struct weft_queues *queues = weft_port_queues(port);
    weft_chain_for_each(link, queues->opened)
        weft_connection_probe(weft_connection_at(link));
}

static void arm(struct weft_port *port, bool urgent_only)
{
    struct weft_queues *queues = weft_port_queues(port);
    int error = ibv_req_notify_cq(queues->completions, urgent_only);
    if (error)
        weft_fatal("rank %d cannot wait for %s: %s", weft_job.rank, weft_adapter.device.name,
                   strerror(error));
}

static void survey(FILE *out)
{
    const struct weft_verbs_device *device = &weft_adapter.device;
    char why[WEFT_WHY_BYTES];
    if (weft_adapter_open(why)) {
        fprintf(out, "    Can start, on %s (%s)", device->name,
                weft_verbs_location_text(&device->location).text);
        if (weft_adapter.budget < RLIM_INFINITY / 2)
            fprintf(out, ", and may lock %zu KiB, which is half of ulimit -l",
                    weft_adapter.budget >> 10);
        fputs(".\n", out);
        weft_adapter_close();
    } else {
        fprintf(out, "    Cannot start: %s.\n", why);
    }
    weft_verbs_devices_print(out);
}

/* InfiniBand reaches one subnet. RoCE is routed. */
static uint32_t reach_of(const struct weft_verbs_location *location)
{
    uint64_t subnet = location->gid.global.subnet_prefix;
    return location->lid ? (uint32_t)(subnet >> 32 ^ subnet) * 2654435761U | 2 : 1;
}

static bool start(struct weft_network *network, struct weft_opening *opening)
{
    const struct weft_verbs_device *device = &weft_adapter.device;
    glob_t adapters;
    opening->saw_adapter = glob("/sys/class/infiniband/*", 0, nullptr, &adapters) == 0;
    globfree(&adapters);
    weft_adapter.network = network;
    if (!weft_adapter_open(opening->why))
        return false;
    weft_datagrams_prepare();
    struct weft_queues *queues = weft_queues_create(true, 2 * WEFT_DATAGRAM_SLOTS);
    if (!queues)
        weft_fatal("rank %d cannot make its queues on %s: %s (see ulimit -l)", weft_job.rank,
                   device->name, strerror(errno));
    struct weft_verbs_card card = {.location = device->location,
                                   .datagram_queue_pair =
                                       weft_datagrams_start(queues->completions)};
    weft_switchboard_start();
    weft_port_equip(&weft_adapter.network->ports[WEFT_BASE_PORT], queues);
    opening->card.reach = reach_of(&device->location);
    snprintf(opening->card.device, sizeof opening->card.device, "%s", device->name);
    snprintf(opening->card.location, sizeof opening->card.location, "%s",
             weft_verbs_location_text(&device->location).text);
    memcpy(opening->card.address, &card, sizeof card);
    opening->traits = (struct weft_fabric_traits){
        .most_runs = weft_min((size_t)device->attributes.max_sge, WEFT_MOST_RUNS),
        .least_exposed = LEAST_EXPOSED,
        .descriptor = weft_adapter.events->fd,
        .tells_urgent = true};
    return true;
}

static void report_counts(void)
{
    struct weft_verbs_counts total = {};
    int ports = 0;
    weft_for_each_bit(port, weft_network_equipped(weft_adapter.network)) {
        const struct weft_queues *queues = weft_port_queues(&weft_adapter.network->ports[port]);
        ports++;
#define ADD(field, name) total.field += queues->counts.field;
        WEFT_VERBS_COUNTS(ADD)
    }
#define FORMAT(field, name) ", %" PRIu64 " " name
#define VALUE(field, name) , total.field
    dprintf(STDERR_FILENO,
            "weft: rank %d counted %d ports, %" PRIu64
            " registrations" WEFT_VERBS_COUNTS(FORMAT) "\n",
            weft_job.rank, ports, weft_adapter_exposures() WEFT_VERBS_COUNTS(VALUE));
}

static void stop(void)
{
    if (weft_settings.verbose)
        report_counts();
    weft_switchboard_stop();
    weft_datagrams_stop();
    for (int port = 0; port < WEFT_PORTS; port++)
        if (weft_port_queues(&weft_adapter.network->ports[port]))
            weft_queues_destroy(weft_port_queues(&weft_adapter.network->ports[port]));
    weft_adapter_close();
}

const struct weft_fabric weft_verbs_fabric = {
    .survey = survey,
    .start = start,
    .stop = stop,
    .halt = weft_switchboard_stop, /* which destroys every connection */
    .connect = weft_switchboard_connect,
    .reserve = weft_connection_reserve,
    .send = weft_connection_send,
    .write_reserved = weft_connection_write_reserved,
    .write = weft_connection_write,
    .flush = weft_connection_flush,
    .settle = weft_connection_settle,
    .poll = poll_port,
    .probe = probe,
    .expose = weft_adapter_expose,
    .withdraw = weft_adapter_withdraw,
    .arm = arm,
    .acknowledge_events = weft_adapter_acknowledge_events,
    .deadline = weft_switchboard_deadline,
};
