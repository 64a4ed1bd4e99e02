#include "transports/verbs/queues.h"

#include "launch/job.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { LEAST_BUFFERS = 1, MOST_SIGNALS = 1024 };

void weft_queues_repost(struct weft_queues *queues, char *buffer)
{
    int index = queues->repost_count++;
    struct ibv_recv_wr *request = &queues->reposts[index], *refused;
    queues->repost_entries[index] =
        (struct ibv_sge){(uintptr_t)buffer, WEFT_PACKET_BYTES, queues->region->lkey};
    *request = (struct ibv_recv_wr){.wr_id = weft_work_id(WEFT_WORK_RECEIVE, buffer),
                                    .next = index > 0 ? request - 1 : NULL,
                                    .sg_list = &queues->repost_entries[index],
                                    .num_sge = 1};
    if (queues->repost_count < queues->receive_buffers / 4)
        return;
    queues->repost_count = 0;
    queues->counts.receive_posts++;
    int error = ibv_post_srq_recv(queues->receives, request, &refused);
    if (error)
        weft_fatal("rank %d cannot post a receive on %s: %s", weft_job.rank,
                   weft_adapter.device.name, strerror(error));
}

/* Only the base port makes do with fewer. Another would take what large messages need. */
static bool register_buffers(struct weft_queues *queues, bool is_base)
{
    int count = is_base ? WEFT_MOST_SEND_BUFFERS : WEFT_MOST_SEND_BUFFERS / 4;
    do {
        size_t bytes = 2 * (size_t)count * WEFT_PACKET_BYTES;
        char *memory =
            mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return false;
        madvise(memory, bytes, MADV_DONTFORK);
        queues->region = weft_adapter_register(memory, bytes, IBV_ACCESS_LOCAL_WRITE);
        if (queues->region) {
            queues->receive_buffers = queues->send_buffers = count;
            return true;
        }
        munmap(memory, bytes);
    } while (is_base && (count /= 4) >= LEAST_BUFFERS);
    return false;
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
    queues->thread_domain = ibv_alloc_td(context, &(struct ibv_td_init_attr){0});
    struct ibv_parent_domain_init_attr parent = {.pd = weft_adapter.domain,
                                                 .td = queues->thread_domain};
    queues->domain = queues->thread_domain ? ibv_alloc_parent_domain(context, &parent) : NULL;
    if (!queues->domain)
        queues->domain = weft_adapter.domain;
}

static bool create_completion_queue(struct weft_queues *queues, int datagrams)
{
    /* Beyond `signals_left`, a connection may signal its last packet and one to settle by. */
    size_t connections = weft_min((size_t)weft_settings.queue_pairs, (size_t)weft_job.size);
    size_t entries = WEFT_MOST_SEND_BUFFERS + (size_t)datagrams + MOST_SIGNALS + 2 * connections;
    queues->signals_left = MOST_SIGNALS;
    queues->completions =
        weft_ibv.create_cq(weft_adapter.device.context,
                           (int)weft_min(entries, (size_t)weft_adapter.device.attributes.max_cqe),
                           NULL, weft_adapter.events, 0);
    return queues->completions;
}

struct weft_queues *weft_queues_create(bool is_base, int datagrams)
{
    struct weft_queues *queues = weft_allocate_lines(sizeof *queues);
    choose_domain(queues);
    struct ibv_srq_init_attr receives = {.attr = {.max_wr = WEFT_MOST_SEND_BUFFERS, .max_sge = 1}};
    if (!create_completion_queue(queues, datagrams) ||
        !(queues->receives = weft_ibv.create_srq(weft_adapter.domain, &receives)) ||
        !register_buffers(queues, is_base)) {
        int error = errno;
        weft_queues_destroy(queues);
        errno = error;
        return NULL;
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
    if (queues->region) {
        struct iovec memory = {queues->region->addr, queues->region->length};
        weft_ibv.dereg_mr(queues->region);
        munmap(memory.iov_base, memory.iov_len);
    }
    if (queues->domain != weft_adapter.domain)
        weft_ibv.dealloc_pd(queues->domain);
    if (queues->thread_domain)
        ibv_dealloc_td(queues->thread_domain);
    free(queues);
}
