#include "transports/verbs/datagrams.h"

#include "cm_udcm/manager.h"
#include "launch/job.h"
#include "util/fatal.h"

#include <errno.h>

enum { QUEUE_KEY = 0x57656674, LEAST_SLOTS = 16 };

/* A receive starts with room for a routing header. An address handle lasts for one send, so that
 * peers cost none. */
struct slot {
    struct ibv_grh header;
    char datagram[WEFT_CM_DATAGRAM_BYTES];
    struct ibv_ah *address;
    struct slot *next_free;
};

static struct {
    struct ibv_qp *queue_pair;
    struct ibv_mr *region;
    struct slot *slots; /* for receives, and then as many for sends */
    struct slot *free_slots;
    size_t count;
} datagrams;

[[noreturn]] static void give_up(const char *what, int error)
{
    weft_fatal("rank %d cannot %s on %s: %s%s", weft_job.rank, what, weft_adapter.device.name,
               strerror(error), error == ENOMEM ? " (see ulimit -l)" : "");
}

/* A small job needs few, and so locks little memory. */
void weft_datagrams_prepare(void)
{
    datagrams.count =
        weft_min(weft_max(4 * (size_t)weft_job.size, LEAST_SLOTS), WEFT_DATAGRAM_SLOTS);
    datagrams.region = weft_adapter_allocate(2 * datagrams.count * sizeof(struct slot));
    if (!datagrams.region)
        give_up("register memory", errno);
    datagrams.slots = datagrams.region->addr;
}

static void post_receive(struct slot *slot)
{
    struct ibv_sge entry = {(uintptr_t)slot, sizeof slot->header + sizeof slot->datagram,
                            datagrams.region->lkey};
    struct ibv_recv_wr request = {.wr_id = weft_work_id(WEFT_WORK_DATAGRAM_RECEIVE, slot),
                                  .sg_list = &entry,
                                  .num_sge = 1},
                       *refused;
    int error = ibv_post_recv(datagrams.queue_pair, &request, &refused);
    if (error)
        give_up("post a receive", error);
}

static void release(struct slot *slot)
{
    if (slot->address)
        weft_ibv.destroy_ah(slot->address);
    slot->address = nullptr;
    slot->next_free = datagrams.free_slots;
    datagrams.free_slots = slot;
}

static void modify(struct ibv_qp_attr attributes, int fields)
{
    int error = weft_ibv.modify_qp(datagrams.queue_pair, &attributes, IBV_QP_STATE | fields);
    if (error)
        give_up("start a datagram queue pair", error);
}

static void bring_up(void)
{
    modify((struct ibv_qp_attr){.qp_state = IBV_QPS_INIT,
                                .port_num = weft_adapter.device.port,
                                .qkey = QUEUE_KEY},
           IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
    for (size_t index = 0; index < datagrams.count; index++) {
        post_receive(&datagrams.slots[index]);
        release(&datagrams.slots[datagrams.count + index]);
    }
    modify((struct ibv_qp_attr){.qp_state = IBV_QPS_RTR}, 0);
    modify((struct ibv_qp_attr){.qp_state = IBV_QPS_RTS}, IBV_QP_SQ_PSN);
}

uint32_t weft_datagrams_start(struct ibv_cq *completions)
{
    struct ibv_qp_init_attr attributes = {.send_cq = completions,
                                          .recv_cq = completions,
                                          .cap = {.max_send_wr = (uint32_t)datagrams.count,
                                                  .max_recv_wr = (uint32_t)datagrams.count,
                                                  .max_send_sge = 1,
                                                  .max_recv_sge = 1},
                                          .qp_type = IBV_QPT_UD,
                                          .sq_sig_all = true};
    datagrams.queue_pair = weft_ibv.create_qp(weft_adapter.domain, &attributes);
    if (!datagrams.queue_pair)
        give_up("make a datagram queue pair", errno);
    bring_up();
    return datagrams.queue_pair->qp_num;
}

void weft_datagrams_stop(void)
{
    weft_ibv.destroy_qp(datagrams.queue_pair);
    for (size_t index = 0; index < datagrams.count; index++)
        release(&datagrams.slots[datagrams.count + index]);
    weft_adapter_free(datagrams.region);
}

void weft_datagram_send(const struct weft_verbs_card *card, const void *datagram, size_t bytes)
{
    struct slot *slot = datagrams.free_slots;
    struct ibv_ah_attr path = weft_verbs_path(&weft_adapter.device, &card->location);
    if (!slot || !(slot->address = weft_ibv.create_ah(weft_adapter.domain, &path)))
        return;
    datagrams.free_slots = slot->next_free;
    memcpy(slot->datagram, datagram, bytes);
    struct ibv_sge entry = {(uintptr_t)slot->datagram, (uint32_t)bytes, datagrams.region->lkey};
    struct ibv_send_wr request = {.wr_id = weft_work_id(WEFT_WORK_DATAGRAM_SEND, slot),
                                  .sg_list = &entry,
                                  .num_sge = 1,
                                  .opcode = IBV_WR_SEND,
                                  .send_flags = IBV_SEND_SOLICITED,
                                  .wr.ud = {slot->address, card->datagram_queue_pair, QUEUE_KEY}},
                       *refused;
    if (ibv_post_send(datagrams.queue_pair, &request, &refused) != 0)
        release(slot);
}

/* A send that failed is one more that was lost, but it has stopped the send queue, which the
 * kernel may not know. */
void weft_datagram_complete_send(const struct ibv_wc *completion)
{
    release(weft_work_subject(completion->wr_id));
    if (completion->status != IBV_WC_SUCCESS && completion->status != IBV_WC_WR_FLUSH_ERR)
        modify((struct ibv_qp_attr){.qp_state = IBV_QPS_RTS, .cur_qp_state = IBV_QPS_SQE},
               IBV_QP_CUR_STATE);
}

void weft_datagram_complete_receive(const struct ibv_wc *completion,
                                    void (*deliver)(const void *datagram, size_t bytes))
{
    struct slot *slot = weft_work_subject(completion->wr_id);
    if (completion->status == IBV_WC_WR_FLUSH_ERR)
        give_up("receive datagrams any more", EIO);
    if (completion->status == IBV_WC_SUCCESS && completion->byte_len >= sizeof slot->header)
        deliver(slot->datagram, completion->byte_len - sizeof slot->header);
    post_receive(slot);
}
