#include "transports/psm2/pipe.h"

#include "launch/job.h"
#include "util/fatal.h"
#include "util/sanitizer.h"
#include "util/settings.h"

#include <inttypes.h>
#include <stdlib.h>

/* The windows share what the library can hold. A process's queue in shared memory has 256 slots, of
 * which a frame takes up to two. The adapter has 4096 send descriptors, and half are left over. */
enum { ROOM_IN_MEMORY = 128, ROOM_IN_ADAPTER = 2048, LEAST_WINDOW = 4, MOST_WINDOW = 64 };

static struct weft_psm2_pipe *pipes;
static uint64_t frame_key;

/* The first is the one that `reserve` has given out. */
static struct weft_link *spares;

static struct {
    int peers;
    uint64_t packets, writes, early;
} counts;

static struct weft_psm2_operation *operation_at(struct weft_link *link)
{
    return weft_container_of(link, struct weft_psm2_operation, link);
}

void weft_psm2_pipes_start(struct weft_network *network, const psm2_epaddr_t addresses[],
                           uint64_t secret)
{
    pipes = weft_allocate_zeroed((size_t)weft_job.size, sizeof *pipes);
    frame_key = secret;
    int sharers[2] = {};
    for (int process = 0; process < weft_job.size; process++)
        if (addresses[process])
            sharers[weft_psm2_is_neighbour(network, process)]++;
    counts.peers = sharers[false] + sharers[true];
    for (int process = 0; process < weft_job.size; process++) {
        if (!addresses[process])
            continue;
        int share = weft_psm2_is_neighbour(network, process) ? ROOM_IN_MEMORY / sharers[true]
                                                             : ROOM_IN_ADAPTER / sharers[false];
        pipes[process] = (struct weft_psm2_pipe){
            .network = network,
            .process = process,
            .address = addresses[process],
            .window = (uint32_t)weft_clamp(share, LEAST_WINDOW, MOST_WINDOW)};
        weft_psm2.epaddr_setctxt(addresses[process], &pipes[process]);
    }
}

static void free_operations(struct weft_link **chain)
{
    while (*chain) {
        struct weft_psm2_operation *operation = operation_at(*chain);
        weft_chain_remove(chain, *chain);
        free(operation);
    }
}

void weft_psm2_pipes_stop(void)
{
    if (weft_settings.verbose)
        dprintf(STDERR_FILENO,
                "weft: rank %d counted %d peers, %" PRIu64 " packets, %" PRIu64 " writes, %" PRIu64
                " early\n",
                weft_job.rank, counts.peers, counts.packets, counts.writes, counts.early);
    for (int process = 0; process < weft_job.size; process++) {
        free_operations(&pipes[process].sends);
        weft_sorter_clear(&pipes[process].sorter);
    }
    free_operations(&spares);
    free(pipes);
}

/* A lane's own port would need another endpoint. */
void weft_psm2_connect(struct weft_route *route)
{
    if (weft_port_number(route->port) != WEFT_BASE_PORT) {
        weft_route_refuse(route);
        return;
    }
    route->connection = &pipes[route->process];
    weft_route_open(route);
}

static void fail(struct weft_psm2_pipe *pipe, const char *why)
{
    pipe->has_failed = true;
    weft_network_fail(pipe->network, pipe->process, "lost its connection to", why);
}

/* ---- Sending ---- */

static struct weft_psm2_frame *next_frame(void)
{
    if (!spares) {
        struct weft_psm2_operation *operation = weft_allocate(sizeof *operation);
        weft_chain_append(&spares, &operation->link);
    }
    return (struct weft_psm2_frame *)operation_at(spares)->bytes;
}

/* After next_frame(). */
static void post(struct weft_psm2_pipe *pipe, psm2_mq_tag_t tag, const void *start, size_t bytes,
                 struct weft_receipt *receipt)
{
    struct weft_psm2_operation *operation = operation_at(spares);
    weft_chain_remove(&spares, &operation->link);
    weft_chain_append(&pipe->sends, &operation->link);
    operation->role = WEFT_PSM2_SEND;
    operation->is_complete = false;
    operation->pipe = pipe;
    operation->receipt = receipt;
    psm2_mq_req_t request;
    weft_tsan_begin_copy();
    psm2_error_t error = weft_psm2.mq_isend2(weft_psm2_endpoint.queue, pipe->address, 0, &tag,
                                             start, (uint32_t)bytes, operation, &request);
    weft_tsan_end_copy();
    if (error)
        fail(pipe, weft_psm2.error_get_string(error));
}

static void send_frame(struct weft_psm2_pipe *pipe, uint32_t flags, size_t packet_bytes,
                       struct weft_receipt *receipt)
{
    struct weft_psm2_frame *frame = next_frame();
    *frame = (struct weft_psm2_frame){(uint32_t)pipe->sorter.next, flags};
    uint32_t number = flags & WEFT_PSM2_ANSWERS ? 0 : pipe->sent++;
    if (flags & WEFT_PSM2_ASKS)
        pipe->asked = pipe->sent;
    post(pipe, weft_psm2_tag(frame_key, number), frame, sizeof *frame + packet_bytes, receipt);
}

void *weft_psm2_reserve(struct weft_route *route)
{
    struct weft_psm2_pipe *pipe = route->connection;
    if (pipe->sent - pipe->acknowledged >= pipe->window || pipe->has_failed)
        return nullptr;
    return next_frame()->packet;
}

void weft_psm2_send(struct weft_route *route, size_t bytes, bool urgent,
                    struct weft_receipt *receipt)
{
    (void)urgent; /* nothing wakes a sleeper */
    struct weft_psm2_pipe *pipe = route->connection;
    counts.packets++;
    bool asks = pipe->sent + 1 - pipe->asked >= pipe->window / 2;
    send_frame(pipe, asks ? WEFT_PSM2_ASKS : 0, bytes, receipt);
}

/* It cannot ask, but a frame comes between any two writes. */
void weft_psm2_write(struct weft_route *route, const struct iovec runs[], size_t,
                     struct weft_region, struct weft_target target)
{
    static_assert(WEFT_LARGEST_WRITE <= UINT32_MAX, "the library's lengths have 32 bits");
    struct weft_psm2_pipe *pipe = route->connection;
    counts.writes++;
    post(pipe, weft_psm2_tag(target.key, pipe->sent++), runs[0].iov_base, runs[0].iov_len, nullptr);
}

/* A receipt runs when the library is done with all that came before it. */
void weft_psm2_pipe_complete_send(struct weft_psm2_operation *operation, psm2_error_t error)
{
    struct weft_psm2_pipe *pipe = operation->pipe;
    if (error) {
        fail(pipe, weft_psm2.error_get_string(error));
        return;
    }
    operation->is_complete = true;
    while (pipe->sends && (operation = operation_at(pipe->sends))->is_complete) {
        weft_chain_remove(&pipe->sends, &operation->link);
        /* In front, since it is in the cache. */
        weft_chain_append(&spares, &operation->link);
        spares = &operation->link;
        if (operation->receipt)
            operation->receipt->run(operation->receipt);
    }
}

bool weft_psm2_settle(struct weft_route *route)
{
    struct weft_psm2_pipe *pipe = route->connection;
    if (pipe && pipe->asked != pipe->sent)
        send_frame(pipe, WEFT_PSM2_ASKS, 0, nullptr);
    return !pipe || (pipe->acknowledged == pipe->sent && !pipe->sends);
}

/* ---- Receiving ---- */

static void take_frame(void *context, const void *message, size_t bytes)
{
    struct weft_psm2_pipe *pipe = context;
    const struct weft_psm2_frame *frame = message;
    if (bytes > sizeof *frame)
        weft_packet_receive(&pipe->network->ports[WEFT_BASE_PORT],
                            (const struct weft_packet *)frame->packet, bytes - sizeof *frame);
    if (frame->flags & WEFT_PSM2_ASKS)
        send_frame(pipe, WEFT_PSM2_ANSWERS, 0, nullptr);
}

/* Frames overtake each other, so this may be old news. */
static void note_taken(struct weft_psm2_pipe *pipe, uint32_t taken)
{
    uint32_t left = pipe->sent - taken;
    if (left < pipe->sent - pipe->acknowledged)
        pipe->acknowledged = taken;
    if (left < pipe->sent - pipe->asked)
        pipe->asked = taken;
}

static bool is_well_formed(const struct weft_psm2_pipe *pipe, const struct weft_psm2_frame *frame,
                           size_t bytes)
{
    const struct weft_packet *packet = (const struct weft_packet *)frame->packet;
    return bytes == sizeof *frame ||
           (bytes > sizeof *frame && weft_packet_is_well_formed(packet, bytes - sizeof *frame) &&
            packet->process == pipe->process);
}

void weft_psm2_pipe_receive(const psm2_mq_status2_t *status, const struct weft_psm2_frame *frame)
{
    struct weft_psm2_pipe *pipe = weft_psm2.epaddr_getctxt(status->msg_peer);
    if (!pipe || pipe->has_failed)
        return;
    if (status->error_code || (frame && !is_well_formed(pipe, frame, status->nbytes))) {
        fail(pipe, status->error_code ? weft_psm2.error_get_string(status->error_code)
                                      : "a packet came malformed");
        return;
    }
    if (frame)
        note_taken(pipe, frame->taken);
    if (frame && frame->flags & WEFT_PSM2_ANSWERS)
        return;
    static const struct weft_psm2_frame landed;
    uint32_t ahead = status->msg_tag.tag2 - (uint32_t)pipe->sorter.next;
    counts.early += ahead > 0;
    weft_sorter_add(&pipe->sorter, pipe->sorter.next + ahead, frame ? frame : &landed,
                    frame ? status->nbytes : sizeof landed, take_frame, pipe);
}
