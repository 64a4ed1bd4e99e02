/* A record that was copied out of its link: no receive was ready for it, or not on that lane. */
#pragma once

#include "progress/request.h"

enum { WEFT_PATTERNS = 4 }; /* a source or any, with a tag or any */

/* A waiting message's places in the index. Most messages are taken before they need any. */
struct weft_message_entries {
    struct weft_item item;
    struct weft_message *message;
    struct weft_index_entry by_pattern[WEFT_PATTERNS];
};

struct weft_message {
    struct weft_task task;
    struct weft_link link; /* among waiting or staged messages, or gate keys */
    struct weft_key key;
    uint64_t order; /* its stamp, or else its number among the arrivals on its lane */
    struct weft_inlet *inlet;
    struct weft_message_entries *entries;
    uint32_t bytes; /* of payload */
    uint32_t round; /* see sequence.c */
    char body[];    /* terms, if its kind has them, and payload */
};

static inline struct weft_message *weft_message_of_link(struct weft_link *link)
{
    return weft_container_of(link, struct weft_message, link);
}

struct weft_message *weft_message_copy(struct weft_endpoint *self, struct weft_inlet *inlet,
                                       struct weft_envelope *envelope, unsigned kind);
void weft_message_free(struct weft_endpoint *self, struct weft_message *message);

struct weft_message_entries *weft_message_entries_new(struct weft_endpoint *self);
void weft_message_entries_free(struct weft_endpoint *self, struct weft_message_entries *entries);

/* As a probe reports it. */
void weft_message_describe(const struct weft_message *message, struct weft_outcome *outcome);
