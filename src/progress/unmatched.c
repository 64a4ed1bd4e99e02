#include "progress/unmatched.h"

#include "progress/lane.h"

#include <stdlib.h>

enum { MOST_RETRIES = 20, RETRY_MICROSECONDS = 500 };

/* First by how many fields differ; then another tag is the likeliest slip, and another context the
 * least; then by how far the tag is off. */
static uint64_t distance(struct weft_key wanted, struct weft_key key)
{
    uint64_t context = key.context != wanted.context;
    uint64_t source = wanted.source != WEFT_ANY_SOURCE && key.source != wanted.source;
    uint64_t gap = wanted.tag == WEFT_ANY_TAG ? 0 : (uint64_t)llabs((int64_t)key.tag - wanted.tag);
    /* A collective's tag means nothing to the program, and its context is the communicator's. */
    if ((key.context ^ wanted.context) == WEFT_CONTEXT_INTERNAL)
        context = 0, gap = UINT32_MAX;
    return (context + source + (gap != 0)) << 34 | context << 33 | source << 32 | gap;
}

/* A key that has been pushed out never comes back, so the counts of those that stay are exact. */
static void consider(struct weft_unmatched *found, struct weft_key wanted,
                     const struct weft_message *message)
{
    found->total++;
    size_t place = 0;
    for (; place < found->count; place++) {
        struct weft_near_miss *miss = &found->closest[place];
        if (weft_key_accepts(&miss->key, &message->key)) {
            miss->messages++;
            return;
        }
        if (distance(wanted, message->key) < distance(wanted, miss->key))
            break;
    }
    if (place == WEFT_NEAR_MISSES)
        return;
    found->count = weft_min(found->count + 1, WEFT_NEAR_MISSES);
    for (size_t index = found->count - 1; index > place; index--)
        found->closest[index] = found->closest[index - 1];
    struct weft_outcome outcome;
    weft_message_describe(message, &outcome);
    found->closest[place] = (struct weft_near_miss){message->key, 1, outcome.bytes};
}

static bool search(struct weft_unmatched *found, struct weft_key wanted,
                   struct weft_receive_half *half)
{
    struct weft_endpoint *self = weft_self();
    if (!weft_guard_enter(self, &half->guard))
        return false;
    weft_chain_for_each(link, half->matcher.waiting)
        consider(found, wanted, weft_message_of_link(link));
    weft_guard_leave(self, &half->guard);
    return true;
}

struct weft_unmatched weft_unmatched_near(struct weft_key wanted)
{
    struct weft_unmatched found = {};
    uint64_t left = WEFT_ALL_LANES;
    for (int retries = 0; left && retries <= MOST_RETRIES; retries++) {
        if (retries > 0)
            usleep(RETRY_MICROSECONDS);
        weft_for_each_bit(lane, left)
            if (search(&found, wanted, &weft_lanes[lane].receive))
                left &= ~weft_lane_bit((unsigned)lane);
    }
    found.busy_lanes = __builtin_popcountll(left);
    return found;
}
