/* One lane's posted receives and waiting messages. Not thread-safe.
 *
 * Both are FIFOs, and most searches end at the oldest entry. Only a search that does not puts the
 * newer entries into a hash index, each at most once for each wildcard pattern. So matching takes
 * constant amortised time in any order, and no hashing at all in FIFO order. The entries that are
 * indexed are always the oldest; a task's `indexed` has a bit for each pattern that it is under. */
#pragma once

#include "progress/engine.h"
#include "progress/message.h"

struct weft_matcher {
    struct weft_link *posted, *waiting;
    uint8_t label; /* what `posted_in` holds for the receives here */
    size_t stamped_waiting;
    uint64_t serial;
    size_t indexed_receives[WEFT_PATTERNS];
    struct weft_index receives, messages;
};

WEFT_INLINE bool weft_key_accepts(const struct weft_key *wanted, const struct weft_key *key)
{
    return weft_likely(wanted->context == key->context) &&
           (weft_likely(wanted->tag == key->tag) || wanted->tag == WEFT_ANY_TAG) &&
           (weft_likely(wanted->source == key->source) || wanted->source == WEFT_ANY_SOURCE);
}

struct weft_request *weft_matcher_search_receives(struct weft_matcher *matcher,
                                                  const struct weft_key *key);
void weft_matcher_unindex_receive(struct weft_matcher *matcher, struct weft_request *receive);
struct weft_message *weft_matcher_search_messages(struct weft_endpoint *self,
                                                  struct weft_matcher *matcher,
                                                  struct weft_key wanted);

WEFT_INLINE void weft_matcher_add_receive(struct weft_matcher *matcher,
                                          struct weft_request *receive)
{
    receive->task.indexed = 0;
    /* Relaxed: a cancel acts on it only inside the guard of the lane that it names. */
    atomic_store_explicit(&receive->task.posted_in, matcher->label, memory_order_relaxed);
    weft_chain_append(&matcher->posted, &receive->link);
}

WEFT_INLINE struct weft_request *weft_matcher_find_receive(struct weft_matcher *matcher,
                                                           const struct weft_key *key)
{
    if (weft_unlikely(!matcher->posted))
        return nullptr;
    struct weft_request *oldest = weft_request_of_link(matcher->posted);
    return weft_key_accepts(&oldest->entry.key, key) ? oldest
                                                     : weft_matcher_search_receives(matcher, key);
}

WEFT_INLINE void weft_matcher_remove_receive(struct weft_matcher *matcher,
                                             struct weft_request *receive)
{
    weft_chain_remove(&matcher->posted, &receive->link);
    /* Relaxed: as above. */
    atomic_store_explicit(&receive->task.posted_in, 0, memory_order_relaxed);
    if (weft_unlikely(receive->task.indexed))
        weft_matcher_unindex_receive(matcher, receive);
}

WEFT_INLINE struct weft_message *weft_matcher_find_message(struct weft_endpoint *self,
                                                           struct weft_matcher *matcher,
                                                           const struct weft_key *wanted)
{
    if (!matcher->waiting)
        return nullptr;
    struct weft_message *oldest = weft_message_of_link(matcher->waiting);
    return weft_key_accepts(wanted, &oldest->key)
               ? oldest
               : weft_matcher_search_messages(self, matcher, *wanted);
}

/* The waiting message that a retraction names, or null. */
struct weft_message *weft_matcher_find_retracted(struct weft_endpoint *self,
                                                 struct weft_matcher *matcher,
                                                 const struct weft_message *retraction);

void weft_matcher_add_message(struct weft_matcher *matcher, struct weft_message *message);
void weft_matcher_remove_message(struct weft_endpoint *self, struct weft_matcher *matcher,
                                 struct weft_message *message);

/* Removes the messages of one context, and returns them as a chain in their order. */
struct weft_link *weft_matcher_extract_messages(struct weft_endpoint *self,
                                                struct weft_matcher *matcher, uint64_t context);

/* Moves the receives and messages of one context whose tags are in a slice, keeping their order. */
void weft_matcher_move_slice(struct weft_endpoint *self, struct weft_matcher *from,
                             struct weft_matcher *to, uint64_t context, unsigned slice);

bool weft_matcher_awaits_any_tag(const struct weft_matcher *matcher, uint64_t context);

void weft_matcher_clear(struct weft_endpoint *self, struct weft_matcher *matcher);
