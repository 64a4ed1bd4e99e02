/* An intrusive FIFO whose head is one pointer, which may move in memory. Not thread-safe. */
#pragma once

#include <stddef.h>

struct weft_link {
    struct weft_link *next, *previous; /* circular */
};

static inline void weft_chain_append(struct weft_link **chain, struct weft_link *link)
{
    struct weft_link *first = *chain;
    if (!first) {
        *chain = link->next = link->previous = link;
        return;
    }
    struct weft_link *last = first->previous;
    link->next = first;
    link->previous = last;
    last->next = first->previous = link;
}

static inline void weft_chain_remove(struct weft_link **chain, struct weft_link *link)
{
    struct weft_link *next = link->next, *previous = link->previous;
    if (next == link) {
        *chain = nullptr;
        return;
    }
    next->previous = previous;
    previous->next = next;
    if (*chain == link)
        *chain = next;
}

/* The link after this one, or null at the end. */
static inline struct weft_link *weft_chain_next(const struct weft_link *chain,
                                                const struct weft_link *link)
{
    return link->next == chain ? nullptr : link->next;
}

/* Visits the links that the chain has now. The statement may remove the one that it is given. */
#define weft_chain_for_each(link, chain)                                                           \
    for (struct weft_link *link = (chain), *link##_last = link ? link->previous : nullptr,         \
                          *link##_next = nullptr;                                                  \
         link && (link##_next = link == link##_last ? nullptr : link->next, 1);                    \
         link = link##_next)
