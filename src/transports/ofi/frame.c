#include "transports/ofi/frame.h"

#include "launch/job.h"
#include "util/fatal.h"

#include <stdlib.h>

bool weft_frame_is_genuine(const struct weft_frame *frame, size_t bytes, uint64_t secret)
{
    if (bytes < sizeof *frame || frame->secret != secret || frame->process < 0 ||
        frame->process >= weft_job.size || frame->process == weft_job.rank)
        return false;
    const struct weft_packet *packet = (const struct weft_packet *)frame->body;
    size_t body_bytes = bytes - sizeof *frame;
    switch (frame->kind) {
    case WEFT_FRAME_PACKET:
        return weft_packet_is_well_formed(packet, body_bytes) && packet->process == frame->process;
    case WEFT_FRAME_PING:
    case WEFT_FRAME_PONG:
        return body_bytes == 0;
    case WEFT_FRAME_INVITATION:
    case WEFT_FRAME_REPLY:
        return frame->port > WEFT_BASE_PORT && frame->port < WEFT_PORTS &&
               (body_bytes == WEFT_ADDRESS_BYTES ||
                (body_bytes == 0 && frame->kind == WEFT_FRAME_REPLY));
    default:
        return false;
    }
}

struct early {
    struct weft_link link;
    uint64_t number;
    size_t bytes;
    _Alignas(uint64_t) char frame[];
};

static struct early *early_at(struct weft_link *link)
{
    return weft_container_of(link, struct early, link);
}

/* It most often goes last, so the search starts there. */
static void keep(struct weft_frame_sorter *sorter, const struct weft_frame *frame, size_t bytes)
{
    struct early *copy = weft_allocate(sizeof *copy + bytes);
    *copy = (struct early){.number = frame->number, .bytes = bytes};
    memcpy(copy->frame, frame, bytes);
    bool is_first = !sorter->early || copy->number < early_at(sorter->early)->number;
    struct weft_link *successor = sorter->early;
    while (!is_first && early_at(successor->previous)->number > copy->number)
        successor = successor->previous;
    weft_chain_append(&successor, &copy->link);
    if (is_first)
        sorter->early = &copy->link;
}

static struct early *pop_early(struct weft_frame_sorter *sorter)
{
    struct early *copy = early_at(sorter->early);
    weft_chain_remove(&sorter->early, &copy->link);
    return copy;
}

void weft_frame_sort(struct weft_frame_sorter *sorter, const struct weft_frame *frame, size_t bytes,
                     weft_frame_taker *take, void *context)
{
    if (frame->number > sorter->next)
        keep(sorter, frame, bytes);
    if (frame->number != sorter->next)
        return;
    sorter->next++;
    take(context, frame, bytes);
    while (sorter->early && early_at(sorter->early)->number <= sorter->next) {
        struct early *copy = pop_early(sorter);
        if (copy->number == sorter->next) {
            sorter->next++;
            take(context, (const struct weft_frame *)copy->frame, copy->bytes);
        }
        free(copy);
    }
}

void weft_frame_sorter_clear(struct weft_frame_sorter *sorter)
{
    while (sorter->early)
        free(pop_early(sorter));
}
