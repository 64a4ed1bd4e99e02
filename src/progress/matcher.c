#include "progress/matcher.h"

#include "progress/context.h"

enum { ANY_SOURCE_BIT = 1, ANY_TAG_BIT = 2 };

static unsigned pattern_of(struct weft_key key)
{
    return (key.source == WEFT_ANY_SOURCE ? ANY_SOURCE_BIT : 0) |
           (key.tag == WEFT_ANY_TAG ? ANY_TAG_BIT : 0);
}

static struct weft_key under_pattern(struct weft_key key, unsigned pattern)
{
    if (pattern & ANY_SOURCE_BIT)
        key.source = WEFT_ANY_SOURCE;
    if (pattern & ANY_TAG_BIT)
        key.tag = WEFT_ANY_TAG;
    return key;
}

/* ---- Receives ---- */

static WEFT_NOINLINE void index_receives(struct weft_matcher *matcher)
{
    struct weft_link *link = matcher->posted;
    if (weft_request_of_link(link)->task.indexed)
        while (!weft_request_of_link(link->previous)->task.indexed)
            link = link->previous;
    for (; link; link = weft_chain_next(matcher->posted, link)) {
        struct weft_request *receive = weft_request_of_link(link);
        unsigned pattern = pattern_of(receive->entry.key);
        receive->task.indexed = (uint8_t)(1U << pattern);
        receive->serial = matcher->serial++;
        matcher->indexed_receives[pattern]++;
        weft_index_add(&matcher->receives, &receive->entry);
    }
}

struct weft_request *weft_matcher_search_receives(struct weft_matcher *matcher,
                                                  const struct weft_key *key)
{
    if (!weft_request_of_link(matcher->posted->previous)->task.indexed)
        index_receives(matcher);
    struct weft_request *oldest = nullptr;
    for (unsigned pattern = 0; pattern < WEFT_PATTERNS; pattern++) {
        if (!matcher->indexed_receives[pattern])
            continue;
        struct weft_index_entry *entry =
            weft_index_oldest(&matcher->receives, under_pattern(*key, pattern));
        if (!entry)
            continue;
        struct weft_request *receive = weft_container_of(entry, struct weft_request, entry);
        if (!oldest || receive->serial < oldest->serial)
            oldest = receive;
    }
    return oldest;
}

void weft_matcher_unindex_receive(struct weft_matcher *matcher, struct weft_request *receive)
{
    matcher->indexed_receives[__builtin_ctz(receive->task.indexed)]--;
    weft_index_remove(&matcher->receives, &receive->entry);
}

bool weft_matcher_awaits_any_tag(const struct weft_matcher *matcher, uint64_t context)
{
    for (struct weft_link *link = matcher->posted; link;
         link = weft_chain_next(matcher->posted, link)) {
        struct weft_key key = weft_request_of_link(link)->entry.key;
        if (key.context == context && key.tag == WEFT_ANY_TAG)
            return true;
    }
    return false;
}

/* ---- Messages ---- */

static bool is_indexed(struct weft_link *link, unsigned pattern)
{
    return weft_message_of_link(link)->task.indexed & 1U << pattern;
}

static void index_messages(struct weft_endpoint *self, struct weft_matcher *matcher,
                           unsigned pattern)
{
    struct weft_link *link = matcher->waiting;
    if (is_indexed(link, pattern))
        while (!is_indexed(link->previous, pattern))
            link = link->previous;
    for (; link; link = weft_chain_next(matcher->waiting, link)) {
        struct weft_message *message = weft_message_of_link(link);
        if (!message->task.indexed) {
            message->entries = weft_message_entries_new(self);
            message->entries->message = message;
        }
        message->task.indexed |= 1U << pattern;
        struct weft_index_entry *entry = &message->entries->by_pattern[pattern];
        entry->key = under_pattern(message->key, pattern);
        weft_index_add(&matcher->messages, entry);
    }
}

struct weft_message *weft_matcher_search_messages(struct weft_endpoint *self,
                                                  struct weft_matcher *matcher,
                                                  struct weft_key wanted)
{
    unsigned pattern = pattern_of(wanted);
    if (!is_indexed(matcher->waiting->previous, pattern))
        index_messages(self, matcher, pattern);
    struct weft_index_entry *entry = weft_index_oldest(&matcher->messages, wanted);
    if (!entry)
        return nullptr;
    return weft_container_of(entry - pattern, struct weft_message_entries, by_pattern)->message;
}

static struct weft_message *if_retracted(struct weft_link *peer,
                                         const struct weft_message *retraction)
{
    struct weft_message *message =
        weft_container_of(peer, struct weft_message_entries, by_pattern[0].peers)->message;
    const struct weft_terms *terms = (const void *)message->body,
                            *named = (const void *)retraction->body;
    bool same = weft_kind_has_terms(message->task.kind) && terms->send == named->send &&
                terms->incarnation == named->incarnation;
    return same ? message : nullptr;
}

struct weft_message *weft_matcher_find_retracted(struct weft_endpoint *self,
                                                 struct weft_matcher *matcher,
                                                 const struct weft_message *retraction)
{
    struct weft_message *oldest =
        matcher->waiting ? weft_matcher_search_messages(self, matcher, retraction->key) : nullptr;
    if (!oldest)
        return nullptr;
    /* From both ends, since programs cancel their sends in order or in reverse. */
    struct weft_link *early = &oldest->entries->by_pattern[0].peers, *late = early->previous;
    for (;; early = early->next, late = late->previous) {
        struct weft_message *found = if_retracted(early, retraction);
        if (found || (found = if_retracted(late, retraction)) || early == late ||
            early->next == late)
            return found;
    }
}

void weft_matcher_add_message(struct weft_matcher *matcher, struct weft_message *message)
{
    message->task.indexed = 0;
    matcher->stamped_waiting += (message->task.kind & WEFT_STAMPED) != 0;
    weft_chain_append(&matcher->waiting, &message->link);
}

void weft_matcher_remove_message(struct weft_endpoint *self, struct weft_matcher *matcher,
                                 struct weft_message *message)
{
    matcher->stamped_waiting -= (message->task.kind & WEFT_STAMPED) != 0;
    weft_chain_remove(&matcher->waiting, &message->link);
    if (!message->task.indexed)
        return;
    weft_for_each_bit(pattern, message->task.indexed)
        weft_index_remove(&matcher->messages, &message->entries->by_pattern[pattern]);
    weft_message_entries_free(self, message->entries);
}

/* ---- Whole contexts ---- */

struct weft_link *weft_matcher_extract_messages(struct weft_endpoint *self,
                                                struct weft_matcher *matcher, uint64_t context)
{
    struct weft_link *extracted = nullptr;
    for (struct weft_message *message;
         (message = weft_matcher_find_message(
              self, matcher, &(struct weft_key){context, WEFT_ANY_SOURCE, WEFT_ANY_TAG}));) {
        weft_matcher_remove_message(self, matcher, message);
        weft_chain_append(&extracted, &message->link);
    }
    return extracted;
}

static bool is_in_slice(struct weft_key key, uint64_t context, unsigned slice)
{
    return key.context == context && weft_slice_of(key.tag) == slice;
}

void weft_matcher_move_slice(struct weft_endpoint *self, struct weft_matcher *from,
                             struct weft_matcher *to, uint64_t context, unsigned slice)
{
    weft_chain_for_each(link, from->posted) {
        struct weft_request *receive = weft_request_of_link(link);
        if (is_in_slice(receive->entry.key, context, slice)) {
            weft_matcher_remove_receive(from, receive);
            weft_matcher_add_receive(to, receive);
        }
    }
    struct weft_link *waiting = weft_matcher_extract_messages(self, from, context);
    weft_chain_for_each(link, waiting) {
        struct weft_message *message = weft_message_of_link(link);
        weft_matcher_add_message(is_in_slice(message->key, context, slice) ? to : from, message);
    }
}

void weft_matcher_clear(struct weft_endpoint *self, struct weft_matcher *matcher)
{
    weft_chain_for_each(link, matcher->waiting) {
        weft_matcher_remove_message(self, matcher, weft_message_of_link(link));
        weft_message_free(self, weft_message_of_link(link));
    }
    weft_chain_for_each(link, matcher->posted)
        weft_layout_release(weft_request_of_link(link)->buffer.layout);
    weft_index_clear(&matcher->receives);
    weft_index_clear(&matcher->messages);
}
