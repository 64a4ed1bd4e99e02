#include "transports/verbs/queues.h"

#include "launch/job.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <errno.h>
#include <stdlib.h>

/* Receives are shared by all who send, and each that finds none waits a while. */
enum { RECEIVES_PER_SEND = 4, MOST_RECEIVES = RECEIVES_PER_SEND * WEFT_MOST_SEND_BUFFERS };
enum { MOST_SIGNALS = 1024 };

void weft_queues_repost(struct weft_queues *queues, char *buffer)
{
    int index = queues->repost_count++;
    struct ibv_recv_wr *request = &queues->reposts[index], *refused;
    queues->repost_entries[index] =
        (struct ibv_sge){(uintptr_t)buffer, WEFT_PACKET_BYTES, queues->region->lkey};
    *request = (struct ibv_recv_wr){.wr_id = weft_work_id(WEFT_WORK_RECEIVE, buffer),
                                    .next = index > 0 ? request - 1 : nullptr,
                                    .sg_list = &queues->repost_entries[index],
                                    .num_sge = 1};
    if ((size_t)queues->repost_count < weft_min(queues->receive_buffers / 4, WEFT_MOST_BATCHED))
        return;
    queues->repost_count = 0;
    queues->counts.receive_posts++;
    int error = ibv_post_srq_recv(queues->receives, request, &refused);
    if (error)
        weft_fatal("rank %d cannot post a receive on %s: %s", weft_job.rank,
                   weft_adapter.device.name, strerror(error));
}

/* Only the base port makes do with fewer. It leaves room for large messages if it can. */
static bool register_buffers(struct weft_queues *queues, bool is_base)
{
    int sends = is_base ? WEFT_MOST_SEND_BUFFERS : WEFT_MOST_SEND_BUFFERS / 4;
    do {
        queues->send_buffers = sends;
        queues->receive_buffers = sends > 1 ? RECEIVES_PER_SEND * sends : 1;
        size_t bytes = (size_t)(sends + queues->receive_buffers) * WEFT_PACKET_BYTES;
        if (bytes <= weft_adapter.budget / 3 || sends == 1)
            queues->region = weft_adapter_allocate(bytes);
    } while (!queues->region && is_base && (sends /= 2) > 0);
    return queues->region;
}

static void deal_buffers(struct weft_queues *queues)
{
    char *buffer = queues->region->addr;
    for (int index = 0; index < queues->receive_buffers; index++, buffer += WEFT_PACKET_BYTES)
        weft_queues_repost(queues, buffer);
    for (int index = 0; index < queues->send_buffers; index++, buffer += WEFT_PACKET_BYTES)
        queues->free_buffers[queues->free_count++] = buffer;
}

static void choose_domain(struct weft_queues *queues)
{
    struct ibv_context *context = weft_adapter.device.context;
    queues->thread_domain = ibv_alloc_td(context, &(struct ibv_td_init_attr){});
    struct ibv_parent_domain_init_attr parent = {.pd = weft_adapter.domain,
                                                 .td = queues->thread_domain};
    queues->domain = queues->thread_domain ? ibv_alloc_parent_domain(context, &parent) : nullptr;
    if (!queues->domain)
        queues->domain = weft_adapter.domain;
}

static bool create_completion_queue(struct weft_queues *queues, int datagrams)
{
    /* Beyond `signals_left`, a connection may signal a packet or a probe, its last packet, and one
     * to settle by. */
    size_t connections = weft_min((size_t)weft_settings.queue_pairs, (size_t)weft_job.size);
    size_t entries = MOST_RECEIVES + (size_t)datagrams + MOST_SIGNALS + 3 * connections;
    queues->signals_left = MOST_SIGNALS;
    queues->completions =
        weft_ibv.create_cq(weft_adapter.device.context,
                           (int)weft_min(entries, (size_t)weft_adapter.device.attributes.max_cqe),
                           nullptr, weft_adapter.events, 0);
    return queues->completions;
}

struct weft_queues *weft_queues_create(bool is_base, int datagrams)
{
    struct weft_queues *queues = weft_allocate_lines(sizeof *queues);
    choose_domain(queues);
    struct ibv_srq_init_attr receives = {.attr = {.max_wr = MOST_RECEIVES, .max_sge = 1}};
    if (!create_completion_queue(queues, datagrams) ||
        !(queues->receives = weft_ibv.create_srq(weft_adapter.domain, &receives)) ||
        !register_buffers(queues, is_base)) {
        int error = errno;
        weft_queues_destroy(queues);
        errno = error;
        return nullptr;
    }
    deal_buffers(queues);
    return queues;
}

void weft_queues_destroy(struct weft_queues *queues)
{
    if (queues->receives)
        weft_ibv.destroy_srq(queues->receives);
    if (queues->completions)
        weft_ibv.destroy_cq(queues->completions);
    if (queues->region)
        weft_adapter_free(queues->region);
    if (queues->domain != weft_adapter.domain)
        weft_ibv.dealloc_pd(queues->domain);
    if (queues->thread_domain)
        ibv_dealloc_td(queues->thread_domain);
    free(queues);
}
