/* A connection's work requests, which are posted in batches.
 *
 * One is signalled only if something waits for it: a receipt, the buffers of its batch, or the
 * ring, every so often. Its completion stands for all before it. An inline packet holds its buffer
 * only until it is posted. */
#include "launch/job.h"
#include "transports/verbs/connection.h"

#include <endian.h>

enum {
    SIGNAL_INTERVAL = 16,
    KEPT_SLOTS = 2, /* for the last packet, and one to settle by */
};

static struct weft_slot *slot_at(struct weft_connection *connection, unsigned count)
{
    return &connection->slots[count % WEFT_SEND_SLOTS];
}

static bool is_own(const struct weft_connection *connection, const char *buffer)
{
    return connection->own_buffer && buffer == connection->own_buffer->addr;
}

static void release_buffer(struct weft_connection *connection, struct weft_slot *slot)
{
    if (!slot->buffer)
        return;
    if (!is_own(connection, slot->buffer))
        connection->queues->free_buffers[connection->queues->free_count++] = slot->buffer;
    connection->buffers_held--;
    slot->buffer = nullptr;
}

static void signal_last(struct weft_connection *connection)
{
    struct weft_queues *queues = connection->queues;
    if (connection->unsignalled == 0)
        return;
    queues->batch[queues->batch_count - 1].send_flags |= IBV_SEND_SIGNALED;
    slot_at(connection, connection->posted - 1)->signalled = true;
    connection->unsignalled = 0;
    connection->signals_held++;
    queues->signals_left--;
}

static void post_batch(struct weft_connection *connection)
{
    struct weft_queues *queues = connection->queues;
    int count = queues->batch_count;
    bool holds_buffers = false;
    for (int index = 0; index < count; index++) {
        queues->batch[index].next = index + 1 < count ? &queues->batch[index + 1] : nullptr;
        holds_buffers |= !(queues->batch[index].send_flags & IBV_SEND_INLINE);
    }
    if (holds_buffers)
        signal_last(connection);

    struct ibv_send_wr *refused;
    int error = ibv_post_send(connection->queue_pair, queues->batch, &refused);
    queues->counts.send_posts++;
    queues->batch_count = 0;
    for (int index = 0; index < count; index++)
        if (queues->batch[index].send_flags & IBV_SEND_INLINE)
            release_buffer(connection, slot_at(connection, connection->posted - count + index));
    if (error) {
        weft_connection_break(connection);
        weft_network_fail(weft_adapter.network, connection->route->process, "cannot post a send to",
                          strerror(error));
    }
}

void weft_connection_flush(struct weft_route *route)
{
    struct weft_connection *connection = route->connection;
    if (connection->queues->batch_count == 0)
        return;
    weft_connection_touch(connection);
    post_batch(connection);
}

/* Peers that take nothing must not stop the others. So a connection leaves the port more buffers
 * than it holds, and can always have one packet under way. */
static char *next_buffer(struct weft_connection *connection)
{
    struct weft_queues *queues = connection->queues;
    if (connection->state != WEFT_CONNECTION_WORKING ||
        connection->posted - connection->completed >= WEFT_SEND_SLOTS - KEPT_SLOTS ||
        (queues->signals_left <= 0 && connection->signals_held > 0))
        return nullptr;
    if (connection->buffers_held < queues->free_count)
        return queues->free_buffers[queues->free_count - 1];
    if (connection->buffers_held > 0)
        return nullptr;
    if (!connection->own_buffer)
        connection->own_buffer = weft_adapter_allocate(WEFT_PACKET_BYTES);
    return connection->own_buffer ? connection->own_buffer->addr : nullptr;
}

void *weft_connection_reserve(struct weft_route *route)
{
    struct weft_connection *connection = route->connection;
    char *buffer = next_buffer(connection);
    if (buffer && connection->queues->batch_count < WEFT_MOST_BATCHED)
        return buffer;
    weft_connection_flush(route);
    return next_buffer(connection);
}

static struct ibv_send_wr *add_request(struct weft_connection *connection,
                                       enum ibv_wr_opcode opcode)
{
    struct weft_queues *queues = connection->queues;
    int index = queues->batch_count++;
    queues->batch[index] = (struct ibv_send_wr){.wr_id = weft_work_id(WEFT_WORK_SEND, connection),
                                                .sg_list = queues->batch_entries[index],
                                                .opcode = opcode};
    *slot_at(connection, connection->posted++) = (struct weft_slot){};
    if (++connection->unsignalled == SIGNAL_INTERVAL)
        signal_last(connection);
    return &queues->batch[index];
}

static struct ibv_send_wr *add_reserved(struct weft_connection *connection,
                                        enum ibv_wr_opcode opcode, size_t bytes)
{
    struct weft_queues *queues = connection->queues;
    struct ibv_send_wr *request = add_request(connection, opcode);
    struct ibv_mr *region = queues->free_count > 0 ? queues->region : connection->own_buffer;
    char *buffer =
        queues->free_count > 0 ? queues->free_buffers[--queues->free_count] : region->addr;
    slot_at(connection, connection->posted - 1)->buffer = buffer;
    connection->buffers_held++;
    request->sg_list[request->num_sge++] =
        (struct ibv_sge){(uintptr_t)buffer, (uint32_t)bytes, region->lkey};
    return request;
}

void weft_connection_send(struct weft_route *route, size_t bytes, bool urgent,
                          struct weft_receipt *receipt)
{
    struct weft_connection *connection = route->connection;
    struct ibv_send_wr *request = add_reserved(connection, IBV_WR_SEND, bytes);
    bool is_inline = bytes <= connection->inline_bytes;
    request->send_flags |= (is_inline ? IBV_SEND_INLINE : 0) | (urgent ? IBV_SEND_SOLICITED : 0);
    connection->queues->counts.packets++;
    connection->queues->counts.inlined += is_inline;
    slot_at(connection, connection->posted - 1)->receipt = receipt;
    if (receipt)
        signal_last(connection);
}

static void aim(struct weft_connection *connection, struct ibv_send_wr *request,
                struct weft_target target)
{
    request->wr.rdma.remote_addr = target.address;
    request->wr.rdma.rkey = (uint32_t)target.key;
    connection->queues->counts.writes++;
}

void weft_connection_write_reserved(struct weft_route *route, size_t bytes,
                                    struct weft_target target)
{
    struct weft_connection *connection = route->connection;
    aim(connection, add_reserved(connection, IBV_WR_RDMA_WRITE, bytes), target);
    connection->queues->counts.packed_bytes += bytes;
}

void weft_connection_write(struct weft_route *route, const struct iovec runs[], size_t count,
                           struct weft_region source, struct weft_target target)
{
    struct weft_connection *connection = route->connection;
    struct ibv_send_wr *request = add_request(connection, IBV_WR_RDMA_WRITE);
    const struct ibv_mr *region = source.handle;
    for (size_t index = 0; index < count; index++) {
        request->sg_list[request->num_sge++] = (struct ibv_sge){
            (uintptr_t)runs[index].iov_base, (uint32_t)runs[index].iov_len, region->lkey};
        connection->queues->counts.direct_bytes += runs[index].iov_len;
    }
    aim(connection, request, target);
}

/* A write of no bytes needs no key, and takes no receive. A connection that is closing has the
 * manager's timer instead. */
void weft_connection_probe(struct weft_connection *connection)
{
    if (connection->state != WEFT_CONNECTION_WORKING || connection->signals_held > 0)
        return;
    add_request(connection, IBV_WR_RDMA_WRITE);
    signal_last(connection);
    post_batch(connection);
    connection->queues->counts.probes++;
}

void weft_connection_finish(struct weft_connection *connection)
{
    if (connection->state != WEFT_CONNECTION_WORKING)
        return;
    connection->state = WEFT_CONNECTION_FINISHING;
    struct ibv_send_wr *request = add_request(connection, IBV_WR_SEND_WITH_IMM);
    request->imm_data = htobe32((uint32_t)weft_job.rank);
    request->send_flags |= IBV_SEND_SOLICITED;
    post_batch(connection);
}

bool weft_connection_settle(struct weft_route *route)
{
    struct weft_connection *connection = route->connection;
    if (!connection)
        return true;
    if (connection->unsignalled > 0 && connection->state == WEFT_CONNECTION_WORKING) {
        add_request(connection, IBV_WR_SEND);
        post_batch(connection);
    }
    return connection->posted == connection->completed;
}

/* Returns whether that request was signalled. */
static bool retire_oldest(struct weft_connection *connection, bool succeeded)
{
    struct weft_slot *slot = slot_at(connection, connection->completed++);
    release_buffer(connection, slot);
    connection->signals_held -= slot->signalled;
    connection->queues->signals_left += slot->signalled;
    if (slot->receipt && succeeded)
        slot->receipt->run(slot->receipt);
    return slot->signalled;
}

void weft_connection_break(struct weft_connection *connection)
{
    /* Or the adapter could send the buffers again, once they hold packets for others. */
    weft_ibv.modify_qp(connection->queue_pair, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR},
                       IBV_QP_STATE);
    connection->state = WEFT_CONNECTION_BROKEN;
    while (connection->completed != connection->posted)
        retire_oldest(connection, false);
}

void weft_connection_complete(struct weft_connection *connection, enum ibv_wc_status status)
{
    connection->queues->counts.send_completions++;
    if (connection->state == WEFT_CONNECTION_BROKEN)
        return;
    if (status == IBV_WC_SUCCESS) {
        while (!retire_oldest(connection, true))
            continue;
        return;
    }
    weft_connection_break(connection);
    weft_network_fail(weft_adapter.network, connection->route->process, "lost its connection to",
                      weft_ibv.wc_status_str(status));
}
