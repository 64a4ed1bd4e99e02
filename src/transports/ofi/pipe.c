#include "transports/ofi/pipe.h"

#include "launch/job.h"
#include "util/fatal.h"

#include <stdlib.h>

/* So that a peer that takes nothing holds little, and does not stop the others. */
enum { MOST_OPERATIONS = 16 };

constexpr int64_t LONGEST_COUNTED_PAUSE = WEFT_SECOND / 4;

struct weft_ofi_pipe *weft_ofi_pipe(struct weft_route *route)
{
    if (weft_likely(route->connection))
        return route->connection;
    struct weft_ofi_pipe *pipe = route->connection = weft_allocate(sizeof *pipe);
    *pipe = (struct weft_ofi_pipe){
        .route = route, .endpoint = weft_port_queues(route->port), .address = FI_ADDR_NOTAVAIL};
    weft_chain_append(&pipe->endpoint->pipes, &pipe->link);
    if (weft_port_number(route->port) == WEFT_BASE_PORT &&
        !weft_ofi_pipe_set_address(pipe,
                                   weft_network_card(weft_ofi.network, route->process)->address))
        weft_network_fail(weft_ofi.network, route->process, "cannot connect to",
                          "libfabric refuses its address");
    return pipe;
}

void weft_ofi_pipes_free(struct weft_ofi_endpoint *endpoint)
{
    weft_chain_for_each(link, endpoint->pipes) {
        struct weft_ofi_pipe *pipe = weft_container_of(link, struct weft_ofi_pipe, link);
        weft_sorter_clear(&pipe->sorter);
        free(pipe);
    }
}

/* ---- Posting ---- */

static void fail(struct weft_ofi_pipe *pipe, const char *why)
{
    pipe->has_failed = true;
    bool has_heard = pipe->sorter.next > 0;
    weft_network_fail(weft_ofi.network, pipe->route->process,
                      has_heard ? "lost its connection to" : "cannot connect to", why);
}

static ssize_t post(struct weft_ofi_pipe *pipe, struct weft_ofi_operation *operation)
{
    struct fid_ep *endpoint = pipe->endpoint->endpoint;
    if (operation->kind == WEFT_OFI_SEND)
        return fi_send(endpoint, operation->bytes, operation->runs[0].iov_len,
                       operation->own_descriptor, pipe->address, &operation->context);
    struct fi_msg_rma write = {.msg_iov = operation->runs,
                               .desc = operation->descriptors,
                               .iov_count = operation->run_count,
                               .addr = pipe->address,
                               .rma_iov = &operation->target,
                               .rma_iov_count = 1,
                               .context = &operation->context,
                               .data = operation->seal};
    return fi_writemsg(endpoint, &write,
                       FI_COMPLETION | (operation->is_sealed ? FI_REMOTE_CQ_DATA : 0) |
                           (weft_ofi.provider->is_one_stream ? 0 : FI_DELIVERY_COMPLETE));
}

/* A provider refuses while it connects, and for ever if it cannot. It connects only while it is
 * polled, so time that this process spends elsewhere does not count. */
static void note_refusal(struct weft_ofi_pipe *pipe, bool is_refused)
{
    int64_t last = pipe->refusal_time;
    pipe->refusal_time = is_refused ? weft_nanoseconds() : 0;
    if (is_refused != (last != 0)) {
        pipe->refused_for = 0;
        atomic_fetch_add_explicit(&weft_ofi.pipes_refused, is_refused ? 1 : -1,
                                  memory_order_relaxed);
        if (is_refused)
            weft_network_call(UINT64_MAX); /* the sleepers' deadline has come nearer */
    } else if (is_refused) {
        pipe->refused_for += weft_clamp(pipe->refusal_time - last, 0, LONGEST_COUNTED_PAUSE);
    }
    if (is_refused &&
        pipe->refused_for > weft_network_patience(weft_ofi.network, pipe->route->process)) {
        char why[64];
        snprintf(why, sizeof why, "no answer in %.3g s (see WEFT_CONNECT_TIMEOUT)",
                 (double)pipe->refused_for / WEFT_SECOND);
        fail(pipe, why);
    }
}

static bool is_fenced(const struct weft_ofi_pipe *pipe, const struct weft_ofi_operation *operation)
{
    return operation->kind == WEFT_OFI_SEND && pipe->writes_posted > 0 &&
           !weft_ofi.provider->is_one_stream;
}

static void post_queue(struct weft_ofi_pipe *pipe)
{
    struct weft_ofi_endpoint *endpoint = pipe->endpoint;
    ssize_t error = 0;
    while (pipe->queue && endpoint->sends_left > 0 && pipe->address != FI_ADDR_NOTAVAIL &&
           !pipe->has_failed) {
        struct weft_ofi_operation *operation = weft_ofi_operation_at(pipe->queue);
        if (is_fenced(pipe, operation) || (error = post(pipe, operation)))
            break;
        weft_chain_remove(&pipe->queue, &operation->link);
        endpoint->sends_left--;
        pipe->posted++;
        pipe->has_posted = true;
        pipe->writes_posted += operation->kind == WEFT_OFI_WRITE;
    }
    /* A stream would connect again without a word, and what it had in flight would be missing. */
    if (error == -FI_EAGAIN && pipe->has_posted && weft_ofi.provider->is_one_stream)
        error = -FI_ECONNRESET;
    if (error && error != -FI_EAGAIN)
        fail(pipe, weft_fi.strerror((int)-error));
    note_refusal(pipe, error == -FI_EAGAIN && pipe->posted == 0);

    if (pipe->queue && !pipe->is_blocked)
        weft_chain_append(&endpoint->blocked_pipes, &pipe->blocked_link);
    else if (!pipe->queue && pipe->is_blocked)
        weft_chain_remove(&endpoint->blocked_pipes, &pipe->blocked_link);
    pipe->is_blocked = pipe->queue;
}

void weft_ofi_flush(struct weft_route *route)
{
    struct weft_ofi_pipe *pipe = route->connection;
    post_queue(pipe);
    /* What the provider has yet to send moves only while somebody polls. */
    if (pipe->is_blocked)
        weft_pager_call(weft_network_host.pager, false);
}

void weft_ofi_pipes_retry(struct weft_ofi_endpoint *endpoint)
{
    weft_chain_for_each(link, endpoint->blocked_pipes)
        post_queue(weft_container_of(link, struct weft_ofi_pipe, blocked_link));
}

bool weft_ofi_pipe_set_address(struct weft_ofi_pipe *pipe, const char address[WEFT_ADDRESS_BYTES])
{
    fi_addr_t inserted;
    /* The manual has a string passed by a pointer to it, but the providers take it as it is. */
    if (pipe->address == FI_ADDR_NOTAVAIL &&
        fi_av_insert(pipe->endpoint->addresses, address, 1, &inserted, 0, nullptr) == 1)
        pipe->address = inserted;
    return pipe->address != FI_ADDR_NOTAVAIL;
}

void weft_ofi_pipe_complete(struct weft_ofi_operation *operation, const char *failure)
{
    struct weft_ofi_pipe *pipe = operation->pipe;
    struct weft_receipt *receipt = operation->receipt;
    pipe->endpoint->sends_left++;
    pipe->operations--;
    pipe->posted--;
    pipe->writes_posted -= operation->kind == WEFT_OFI_WRITE;
    weft_ofi_operation_release(pipe->endpoint, operation);
    if (failure)
        fail(pipe, failure);
    else if (receipt && !pipe->has_failed)
        receipt->run(receipt);
}

/* ---- Queueing ---- */

static void enqueue(struct weft_ofi_pipe *pipe, struct weft_ofi_operation *operation)
{
    operation->pipe = pipe;
    pipe->operations++;
    weft_chain_append(&pipe->queue, &operation->link);
}

static struct weft_frame *frame_of(struct weft_ofi_operation *operation)
{
    return (struct weft_frame *)operation->bytes;
}

static void enqueue_frame(struct weft_ofi_pipe *pipe, struct weft_ofi_operation *operation,
                          enum weft_frame_kind kind, int port, size_t body_bytes)
{
    *frame_of(operation) = (struct weft_frame){weft_ofi.secret, pipe->frames++, weft_job.rank,
                                               (uint16_t)kind, (uint16_t)port};
    operation->kind = WEFT_OFI_SEND;
    operation->runs[0].iov_len = sizeof(struct weft_frame) + body_bytes;
    enqueue(pipe, operation);
}

void weft_ofi_pipe_signal(struct weft_ofi_pipe *pipe, enum weft_frame_kind kind, int port,
                          const char *address)
{
    struct weft_ofi_operation *operation = weft_ofi_operation_take(pipe->endpoint);
    operation->receipt = nullptr;
    if (address)
        memcpy(frame_of(operation)->body, address, WEFT_ADDRESS_BYTES);
    enqueue_frame(pipe, operation, kind, port, address ? WEFT_ADDRESS_BYTES : 0);
    weft_ofi_flush(pipe->route);
}

void *weft_ofi_reserve(struct weft_route *route)
{
    struct weft_ofi_pipe *pipe = route->connection;
    if (pipe->operations >= MOST_OPERATIONS)
        return nullptr;
    if (!pipe->reserved)
        pipe->reserved = weft_ofi_operation_take(pipe->endpoint);
    return frame_of(pipe->reserved)->body;
}

static struct weft_ofi_operation *use_reserved(struct weft_ofi_pipe *pipe,
                                               struct weft_receipt *receipt)
{
    struct weft_ofi_operation *operation = pipe->reserved;
    pipe->reserved = nullptr;
    operation->receipt = receipt;
    return operation;
}

/* If the reserved packet is a DONE, and the write before it has yet to be posted. */
static bool try_seal(struct weft_ofi_pipe *pipe, struct weft_receipt *receipt)
{
    const struct weft_packet *packet = (struct weft_packet *)frame_of(pipe->reserved)->body;
    if (packet->kind != WEFT_PACKET_DONE || !weft_ofi.provider->is_one_stream || !pipe->queue)
        return false;
    struct weft_ofi_operation *last = weft_ofi_operation_at(pipe->queue->previous);
    if (last->kind != WEFT_OFI_WRITE || last->is_sealed)
        return false;
    last->is_sealed = true;
    last->seal = weft_frame_seal(weft_ofi.secret, weft_job.rank, pipe->frames++);
    last->receipt = receipt;
    return true;
}

void weft_ofi_send(struct weft_route *route, size_t bytes, bool urgent,
                   struct weft_receipt *receipt)
{
    (void)urgent; /* a provider wakes a sleeper for every message, or for none */
    struct weft_ofi_pipe *pipe = route->connection;
    if (!try_seal(pipe, receipt)) {
        enqueue_frame(pipe, use_reserved(pipe, receipt), WEFT_FRAME_PACKET, 0, bytes);
        pipe->endpoint->counts.packets++;
    }
    pipe->frames_to_settle = pipe->frames;
}

static void enqueue_write(struct weft_ofi_pipe *pipe, const struct iovec runs[], size_t count,
                          void *descriptor, struct weft_target target)
{
    struct weft_ofi_operation *operation = use_reserved(pipe, nullptr);
    operation->kind = WEFT_OFI_WRITE;
    operation->is_sealed = false;
    operation->run_count = count;
    pipe->endpoint->counts.writes++;
    operation->target = (struct fi_rma_iov){.addr = target.address, .key = target.key};
    for (size_t index = 0; index < count; index++) {
        operation->runs[index] = runs[index];
        operation->descriptors[index] = descriptor;
        operation->target.len += runs[index].iov_len;
    }
    enqueue(pipe, operation);
}

void weft_ofi_write_reserved(struct weft_route *route, size_t bytes, struct weft_target target)
{
    struct weft_ofi_pipe *pipe = route->connection;
    enqueue_write(pipe, &(struct iovec){frame_of(pipe->reserved)->body, bytes}, 1,
                  pipe->reserved->own_descriptor, target);
}

void weft_ofi_write(struct weft_route *route, const struct iovec runs[], size_t count,
                    struct weft_region source, struct weft_target target)
{
    enqueue_write(route->connection, runs, count, weft_ofi_descriptor_of(source), target);
}

/* ---- Asking after the peer ---- */

static void ping(struct weft_ofi_pipe *pipe)
{
    pipe->pongs_awaited++;
    pipe->frames_pinged = pipe->frames + 1;
    weft_ofi_pipe_signal(pipe, WEFT_FRAME_PING, 0, nullptr);
}

/* A send completes when its buffer is free, which may be long before the peer has it. */
bool weft_ofi_settle(struct weft_route *route)
{
    struct weft_ofi_pipe *pipe = route->connection;
    if (!pipe)
        return true;
    if (pipe->frames_pinged < pipe->frames_to_settle)
        ping(pipe);
    return pipe->pongs_awaited == 0 && pipe->operations == 0;
}

/* A provider that has connected again without a word may have lost a frame. */
static void check_for_gap(struct weft_ofi_pipe *pipe)
{
    int64_t now = weft_nanoseconds();
    if (!pipe->sorter.early || !pipe->gap_from || pipe->missing != pipe->sorter.next) {
        pipe->gap_from = pipe->sorter.early ? now : 0;
        pipe->missing = pipe->sorter.next;
    } else if (now - pipe->gap_from >
               weft_network_patience(weft_ofi.network, pipe->route->process)) {
        fail(pipe, "a packet never came");
    }
}

/* A peer that computes may be slow to answer, but only a dead one makes the PING fail. */
void weft_ofi_pipes_check(struct weft_port *port)
{
    struct weft_ofi_endpoint *endpoint = weft_port_queues(port);
    weft_chain_for_each(link, endpoint->pipes) {
        struct weft_ofi_pipe *pipe = weft_container_of(link, struct weft_ofi_pipe, link);
        check_for_gap(pipe);
        if (pipe->operations == 0 && (pipe->has_posted || pipe->sorter.next > 0))
            ping(pipe);
    }
}
