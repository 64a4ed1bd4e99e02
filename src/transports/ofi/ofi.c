/* The fabric on libfabric: its start and end, and what it does with a completion. */
#include "launch/directory.h"
#include "launch/job.h"
#include "transports/net/remote.h"
#include "transports/ofi/interface.h"
#include "transports/ofi/lanes.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/resource.h>

/* Below this, to copy is cheaper than to register with an adapter. */
enum { LEAST_PINNED = 128 << 10 };

enum { PAYLOADS_OF_A_JOB = 4 << 20 }; /* one for each rank */

enum { FILES_OF_AN_ENDPOINT = 16 }; /* beside its sockets */

constexpr int64_t RETRY_INTERVAL = WEFT_MILLISECOND;

static void take_frame(void *context, const void *message, size_t bytes)
{
    struct weft_ofi_pipe *pipe = context;
    const struct weft_frame *frame = message;
    switch (frame->kind) {
    case WEFT_FRAME_PACKET:
        weft_packet_receive(pipe->route->port, (const struct weft_packet *)frame->body,
                            bytes - sizeof *frame);
        break;
    case WEFT_FRAME_PING:
        weft_ofi_pipe_signal(pipe, WEFT_FRAME_PONG, 0, nullptr);
        break;
    case WEFT_FRAME_PONG:
        pipe->pongs_awaited--;
        break;
    default:
        weft_ofi_take_address(frame, bytes);
    }
}

/* A stream keeps its order, so a genuine seal stands for the very next frame. */
static bool take_seal(struct weft_port *port, uint64_t seal)
{
    int process = weft_frame_sealer(seal, weft_ofi.secret);
    if (process < 0 || !weft_ofi.provider->is_one_stream)
        return false;
    struct weft_route *route = weft_route_to(process, weft_port_number(port));
    struct weft_ofi_pipe *pipe = route->port == port ? route->connection : nullptr;
    if (!pipe || seal != weft_frame_seal(weft_ofi.secret, process, pipe->sorter.next))
        return false;
    pipe->sorter.next++;
    struct weft_packet done = {.process = process, .kind = WEFT_PACKET_DONE};
    weft_packet_receive(port, &done, sizeof done);
    return true;
}

/* A receive that fails was a stranger's, or has also failed its sender. */
static void complete(struct weft_port *port, void *context, size_t bytes, const char *failure)
{
    struct weft_ofi_operation *operation =
        weft_container_of(context, struct weft_ofi_operation, context);
    if (operation->kind != WEFT_OFI_RECEIVE) {
        weft_ofi_pipe_complete(operation, failure);
        return;
    }
    struct weft_ofi_endpoint *endpoint = weft_port_queues(port);
    const struct weft_frame *frame = (const struct weft_frame *)operation->bytes;
    if (!failure && weft_frame_is_genuine(frame, bytes, weft_ofi.secret, weft_ofi.payload)) {
        struct weft_ofi_pipe *pipe =
            weft_ofi_pipe(weft_route_to(frame->process, weft_port_number(port)));
        weft_sorter_add(&pipe->sorter, frame->number, frame, bytes, take_frame, pipe);
    } else {
        endpoint->counts.dropped++;
    }
    weft_chain_append(&endpoint->unposted_receives, &operation->link);
}

/* Returns as the poll does. An error with no operation is a connection's, and tells nothing. */
static int complete_failure(struct weft_port *port, struct fid_cq *completions)
{
    /* With room for the fields of a later version. */
    union {
        struct fi_cq_err_entry entry;
        char room[256];
    } error = {.room = {}};
    if (fi_cq_readerr(completions, &error.entry, 0) != 1)
        return 0;
    if (error.entry.op_context)
        complete(port, error.entry.op_context, 0, weft_fi.strerror(error.entry.err));
    return WEFT_POLL_BATCH;
}

static int poll_port(struct weft_port *port)
{
    struct weft_ofi_endpoint *endpoint = weft_port_queues(port);
    /* Those that the last poll used. By now the engine has had what they brought. */
    weft_ofi_post_receives(endpoint);
    struct fi_cq_data_entry entries[WEFT_POLL_BATCH];
    ssize_t count = fi_cq_read(endpoint->completions, entries, WEFT_POLL_BATCH);
    if (count < 0 && count != -FI_EAGAIN && count != -FI_EAVAIL && count != -FI_EINTR)
        weft_fatal("rank %d cannot poll libfabric: %s", weft_job.rank,
                   weft_fi.strerror((int)-count));
    for (ssize_t index = 0; index < count; index++) {
        const struct fi_cq_data_entry *entry = &entries[index];
        if (!(entry->flags & FI_REMOTE_WRITE))
            complete(port, entry->op_context, entry->len, nullptr);
        else if (!take_seal(port, entry->data))
            endpoint->counts.dropped++;
    }
    if (count < 0)
        count = count == -FI_EAVAIL ? complete_failure(port, endpoint->completions) : 0;
    weft_ofi_pipes_retry(endpoint);

    /* Relaxed: entering the port orders it. */
    if (atomic_load_explicit(&endpoint->armed, memory_order_relaxed) &&
        atomic_exchange_explicit(&endpoint->armed, false, memory_order_relaxed) &&
        !weft_ofi_endpoint_may_sleep(endpoint))
        weft_network_call(UINT64_MAX);
    return (int)count;
}

static void arm(struct weft_port *port, bool)
{
    struct weft_ofi_endpoint *endpoint = weft_port_queues(port);
    atomic_store_explicit(&endpoint->armed, weft_ofi.events >= 0, memory_order_relaxed);
}

static int64_t deadline(void)
{
    return atomic_load_explicit(&weft_ofi.pipes_refused, memory_order_relaxed)
               ? weft_nanoseconds() + RETRY_INTERVAL
               : WEFT_NO_DEADLINE;
}

/* Over TCP an endpoint has a socket for each peer, and two while both connect at once. Weft takes
 * up to half of the files that a process may open, and raises the soft limit if it must. */
static int affordable_endpoints(const struct weft_ofi_provider *provider, char *why)
{
    struct rlimit files;
    if (!provider->is_tcp || getrlimit(RLIMIT_NOFILE, &files) != 0)
        return provider->most_endpoints;
    rlim_t each = 2 * (FILES_OF_AN_ENDPOINT + 2 * (rlim_t)weft_job.size);
    if (files.rlim_cur < each) {
        files.rlim_cur = weft_min(each, files.rlim_max);
        setrlimit(RLIMIT_NOFILE, &files);
    }
    if (files.rlim_cur >= FILES_OF_AN_ENDPOINT + (rlim_t)weft_job.size)
        return (int)weft_max(1, weft_min((size_t)provider->most_endpoints, files.rlim_cur / each));
    snprintf(why, WEFT_WHY_BYTES,
             "TCP needs a socket for each of %d ranks, but ulimit -n allows %zu files",
             weft_job.size, (size_t)files.rlim_cur);
    return 0;
}

/* Over TCP, a round trip costs more than to copy the longest record. But a link's memory grows with
 * the payload, so a large job has less. */
static size_t choose_payload(const struct weft_ofi_provider *provider)
{
    size_t share =
        PAYLOADS_OF_A_JOB / (size_t)weft_job.size / WEFT_PAYLOAD_STEP * WEFT_PAYLOAD_STEP;
    return weft_max(WEFT_PACKET_PAYLOAD, provider->is_tcp ? weft_min(share, WEFT_MOST_PAYLOAD) : 0);
}

static void describe(struct weft_opening *opening, const struct weft_ofi_endpoint *endpoint)
{
    const struct fi_info *info = weft_ofi.info;
    struct weft_card *card = &opening->card;
    card->reach = 1;
    memcpy(card->address, endpoint->address, sizeof card->address);
    snprintf(card->device, sizeof card->device, "%s on %s", weft_ofi.provider->name,
             info->domain_attr->name);
    size_t room = sizeof card->location;
    if (info->addr_format == FI_SOCKADDR_IN || info->addr_format == FI_SOCKADDR_IN6)
        snprintf(card->location, room, "%s", weft_ip_text((struct sockaddr *)card->address).text);
    else
        fi_av_straddr(endpoint->addresses, card->address, card->location, &room);

    opening->traits = (struct weft_fabric_traits){
        .payload = weft_ofi.payload,
        .most_runs = weft_min(info->tx_attr->iov_limit, WEFT_OFI_MOST_RUNS),
        .least_exposed = info->domain_attr->mr_mode & FI_MR_ALLOCATED ? LEAST_PINNED : 0,
        .descriptor = weft_ofi.events,
        .wants_coalescing = true,
        .is_tcp = weft_ofi.provider->is_tcp};
}

static void close_shared(void)
{
    if (weft_ofi.events >= 0)
        close(weft_ofi.events);
    weft_fi.freeinfo(weft_ofi.info);
}

/* The base port's, until the job has agreed on its provider. */
static struct weft_ofi_endpoint *first_endpoint;

static bool open_first(const struct weft_ofi_provider *provider, const struct fi_info *offer,
                       char *why)
{
    if (offer->ep_attr->max_msg_size < WEFT_LARGEST_WRITE) {
        snprintf(why, WEFT_WHY_BYTES,
                 "the largest message of libfabric's %s provider has %zu bytes, and Weft needs %d",
                 provider->name, offer->ep_attr->max_msg_size, WEFT_LARGEST_WRITE);
        return false;
    }
    int endpoints = affordable_endpoints(provider, why);
    if (endpoints == 0)
        return false;
    atomic_store_explicit(&weft_ofi.endpoints_left, endpoints - 1, memory_order_relaxed);
    weft_ofi.provider = provider;
    weft_ofi.payload = choose_payload(provider);
    weft_ofi.info = weft_fi.dupinfo(offer);
    weft_ofi.events = provider->cannot_wake ? -1 : epoll_create1(EPOLL_CLOEXEC);
    if (!(first_endpoint = weft_ofi_endpoint_open(why, WEFT_WHY_BYTES)))
        close_shared();
    return first_endpoint;
}

static void close_first(void)
{
    weft_ofi_endpoint_close(first_endpoint);
    close_shared();
}

static bool start(struct weft_network *network, struct weft_opening *opening)
{
    weft_ofi.network = network;
    weft_ofi.secret = weft_directory_secret();
    if (!weft_ofi_choose((struct weft_ofi_opener){open_first, close_first}, opening->why))
        return false;
    describe(opening, first_endpoint);
    weft_port_equip(&network->ports[WEFT_BASE_PORT], first_endpoint);
    return true;
}

static void for_each_endpoint(void (*act)(struct weft_ofi_endpoint *endpoint))
{
    weft_for_each_bit(port, weft_network_equipped(weft_ofi.network))
        act(weft_port_queues(&weft_ofi.network->ports[port]));
}

static void halt(void)
{
    for_each_endpoint(weft_ofi_endpoint_halt);
}

static void report_counts(void)
{
    struct weft_ofi_counts total = {};
    int ports = 0;
    weft_for_each_bit(port, weft_network_equipped(weft_ofi.network)) {
        const struct weft_ofi_endpoint *endpoint = weft_port_queues(&weft_ofi.network->ports[port]);
        ports++;
        total.packets += endpoint->counts.packets;
        total.writes += endpoint->counts.writes;
        total.dropped += endpoint->counts.dropped;
    }
    dprintf(STDERR_FILENO,
            "weft: rank %d counted %d endpoints, %" PRIu64 " packets, %" PRIu64 " writes, %" PRIu64
            " dropped\n",
            weft_job.rank, ports, total.packets, total.writes, total.dropped);
}

static void stop(void)
{
    if (weft_settings.verbose)
        report_counts();
    for_each_endpoint(weft_ofi_pipes_free);
    for_each_endpoint(weft_ofi_endpoint_close);
    close_shared();
}

const struct weft_fabric weft_ofi_fabric = {
    .survey = weft_ofi_survey,
    .start = start,
    .stop = stop,
    .halt = halt,
    .connect = weft_ofi_connect,
    .reserve = weft_ofi_reserve,
    .send = weft_ofi_send,
    .write_reserved = weft_ofi_write_reserved,
    .write = weft_ofi_write,
    .flush = weft_ofi_flush,
    .settle = weft_ofi_settle,
    .poll = poll_port,
    .probe = weft_ofi_pipes_check,
    .expose = weft_ofi_expose,
    .withdraw = weft_ofi_withdraw,
    .arm = arm,
    .deadline = deadline,
};
