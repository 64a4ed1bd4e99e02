#include "progress/message.h"

#include "progress/flow.h"
#include "progress/lane.h"
#include "progress/peer.h"
#include "util/fatal.h"

#include <stdlib.h>

/* The thread's pool with the smallest blocks that are large enough, or null. */
static struct weft_pool *pool_for(struct weft_endpoint *self, size_t bytes)
{
    for (int size = 0; size < WEFT_BLOCK_CLASSES; size++)
        if (bytes <= (size_t)WEFT_SMALLEST_BLOCK << size)
            return &self->blocks[size];
    return nullptr;
}

static size_t footprint(unsigned kind, size_t payload)
{
    size_t bytes = sizeof(struct weft_message) + weft_terms_bytes(kind) + payload;
    return weft_round_up(bytes, WEFT_SMALLEST_BLOCK);
}

struct weft_message *weft_message_copy(struct weft_endpoint *self, struct weft_inlet *inlet,
                                       struct weft_envelope *envelope, unsigned kind)
{
    size_t bytes = footprint(kind, envelope->bytes);
    struct weft_pool *pool = pool_for(self, bytes);
    struct weft_message *message = pool ? weft_pool_take(pool) : weft_allocate(bytes);
    message->task.role = WEFT_ROLE_MESSAGE;
    message->task.kind = (uint8_t)kind;
    message->key = envelope->key;
    message->inlet = inlet;
    message->bytes = envelope->bytes;
    if (kind & WEFT_STAMPED)
        memcpy(&message->order, envelope + 1, sizeof message->order);
    else
        message->order = weft_lanes[inlet->reader.lane].receive.arrivals++;
    weft_copy_bytes(message->body, weft_wire_body(envelope, kind, envelope->bytes),
                    weft_terms_bytes(kind) + envelope->bytes);
    weft_flow_charge(self, inlet, bytes);
    return message;
}

void weft_message_free(struct weft_endpoint *self, struct weft_message *message)
{
    size_t bytes = footprint(message->task.kind, message->bytes);
    struct weft_pool *pool = pool_for(self, bytes);
    if (pool)
        weft_pool_give(pool, &message->task.item);
    else
        free(message);
    weft_flow_credit(self, bytes);
}

struct weft_message_entries *weft_message_entries_new(struct weft_endpoint *self)
{
    return weft_pool_take(pool_for(self, sizeof(struct weft_message_entries)));
}

void weft_message_entries_free(struct weft_endpoint *self, struct weft_message_entries *entries)
{
    weft_pool_give(pool_for(self, sizeof *entries), &entries->item);
}

void weft_message_describe(const struct weft_message *message, struct weft_outcome *outcome)
{
    *outcome = (struct weft_outcome){
        .source = message->key.source, .tag = message->key.tag, .bytes = message->bytes};
    if (weft_kind_has_terms(message->task.kind))
        outcome->bytes = ((const struct weft_terms *)message->body)->bytes;
}
