/* Making and ending a connection's queue pair. */
#include "transports/verbs/connection.h"

#include "launch/directory.h"
#include "util/fatal.h"

#include <errno.h>
#include <stdlib.h>

enum {
    RETRY_TIMEOUT = 18,     /* 4.096 us times two to this power: about a second */
    RETRIES = 6,            /* with 7, Soft-RoCE tries for ever */
    NOT_READY_DELAY = 8,    /* 0.16 ms */
    NOT_READY_FOR_EVER = 7, /* a peer with manual progress may compute for long */
    PACKET_NUMBER_MASK = (1 << 24) - 1,
};

/* No query gives the most that a device sends inline, and not all say why they refuse. */
static struct ibv_qp *create_queue_pair(struct weft_connection *connection)
{
    static const uint32_t inline_sizes[] = {192, 64, 0};
    struct weft_queues *queues = connection->queues;
    for (size_t index = 0; index < weft_length_of(inline_sizes); index++) {
        struct ibv_qp_init_attr attributes = {
            .send_cq = queues->completions,
            .recv_cq = queues->completions,
            .srq = queues->receives,
            .cap = {.max_send_wr = WEFT_SEND_SLOTS,
                    .max_send_sge = (uint32_t)weft_adapter.network->traits.most_runs,
                    .max_inline_data = inline_sizes[index]},
            .qp_type = IBV_QPT_RC};
        struct ibv_qp *queue_pair = weft_ibv.create_qp(queues->domain, &attributes);
        connection->inline_bytes = attributes.cap.max_inline_data;
        if (queue_pair)
            return queue_pair;
    }
    return nullptr;
}

struct weft_connection *weft_connection_create(struct weft_route *route, struct weft_queues *queues)
{
    struct weft_connection *connection = weft_allocate_lines(sizeof *connection);
    connection->route = route;
    connection->queues = queues;
    /* So that a late packet for an earlier queue pair of the same number is refused. */
    connection->first_packet = (uint32_t)weft_nanoseconds() & PACKET_NUMBER_MASK;
    connection->queue_pair = create_queue_pair(connection);
    if (connection->queue_pair)
        return connection;
    free(connection);
    return nullptr;
}

static bool modify(struct weft_connection *connection, struct ibv_qp_attr attributes, int fields)
{
    errno = weft_ibv.modify_qp(connection->queue_pair, &attributes, IBV_QP_STATE | fields);
    return errno == 0;
}

bool weft_connection_attach(struct weft_connection *connection, struct weft_cm_address address)
{
    const struct weft_verbs_device *device = &weft_adapter.device;
    const struct weft_verbs_card *card = weft_adapter_card_of(connection->route->process);
    struct ibv_qp_attr initial = {.qp_state = IBV_QPS_INIT,
                                  .port_num = device->port,
                                  .qp_access_flags = IBV_ACCESS_REMOTE_WRITE};
    struct ibv_qp_attr receiving = {
        .qp_state = IBV_QPS_RTR,
        .ah_attr = weft_verbs_path(device, &card->location),
        .path_mtu = (enum ibv_mtu)weft_min(device->location.mtu, card->location.mtu),
        .dest_qp_num = address.queue_pair,
        .rq_psn = address.first_packet,
        .min_rnr_timer = NOT_READY_DELAY};
    struct ibv_qp_attr sending = {.qp_state = IBV_QPS_RTS,
                                  .sq_psn = connection->first_packet,
                                  .timeout = RETRY_TIMEOUT,
                                  .retry_cnt = RETRIES,
                                  .rnr_retry = NOT_READY_FOR_EVER};
    return modify(connection, initial, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS) &&
           modify(connection, receiving,
                  IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                      IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) &&
           modify(connection, sending,
                  IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                      IBV_QP_MAX_QP_RD_ATOMIC);
}

void weft_connection_open(struct weft_connection *connection)
{
    weft_chain_append(&connection->queues->opened, &connection->link);
    connection->queues->counts.connections++;
}

void weft_connection_destroy(struct weft_connection *connection)
{
    if (connection->link.next)
        weft_chain_remove(&connection->queues->opened, &connection->link);
    weft_ibv.destroy_qp(connection->queue_pair);
    if (connection->own_buffer)
        weft_adapter_free(connection->own_buffer);
    free(connection);
}
