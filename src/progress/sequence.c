/* A stamp gives order, but does not show that an earlier message is still on its way. The sender's
 * tallies do: it counts each message before the call that sends it returns.
 *
 * Stamped messages from one process are staged in a FIFO for each slice. A round reads that
 * process's tallies, and is over once every inlet has given up that many and the home's inbox is
 * drained. Whatever was sent before a message that was staged before the round has then come. So
 * the staged head with the lowest stamp may be matched, if a round has begun and ended since it
 * was staged. If not, nothing else may pass it, and another round begins. */
#include "progress/sequence.h"

#include "progress/peer.h"
#include "transports/selection.h"
#include "util/fatal.h"

#include <stdlib.h>

struct weft_sequencer {
    struct weft_context *context; /* null while it is spare */
    struct weft_sequencer *next;  /* of the same peer and home */
    struct weft_link link;        /* among those that are settling */
    struct weft_peer *peer;

    uint32_t round; /* the last one begun */
    bool in_round;
    bool has_counts;
    uint64_t ticket; /* for the transport, while it fetches them */
    uint64_t lanes_behind;
    uint64_t counts[WEFT_LANES][2];

    uint64_t slices_staged;
    struct weft_link *staged[WEFT_SLICES];
};

static struct weft_sequencer *sequencer_of(struct weft_link *link)
{
    return weft_container_of(link, struct weft_sequencer, link);
}

static struct weft_sequencer *find_sequencer(struct weft_context *context, struct weft_peer *peer)
{
    struct weft_sequencer **list = &peer->sequencers[weft_home_of(context->key.context)];
    struct weft_sequencer *spare = nullptr;
    for (struct weft_sequencer *sequencer = *list; sequencer; sequencer = sequencer->next) {
        if (sequencer->context == context)
            return sequencer;
        if (!sequencer->context)
            spare = sequencer;
    }
    if (!spare) {
        spare = weft_allocate_lines(sizeof *spare);
        spare->peer = peer;
        spare->next = *list;
        *list = spare;
    }
    spare->context = context;
    weft_chain_append(&context->home->receive.settling, &spare->link);
    weft_lane_update_chores(&context->home->receive);
    return spare;
}

void weft_sequence_stage(struct weft_context *context, struct weft_message *message)
{
    struct weft_sequencer *sequencer = find_sequencer(context, message->inlet->peer);
    unsigned slice = weft_slice_of(message->key.tag);
    message->round = sequencer->round;
    weft_chain_append(&sequencer->staged[slice], &message->link);
    sequencer->slices_staged |= UINT64_C(1) << slice;
    context->staged++;
}

/* ---- Rounds ---- */

static void begin_round(struct weft_sequencer *sequencer)
{
    sequencer->round++;
    sequencer->in_round = true;
    sequencer->has_counts = false;
    sequencer->ticket = 0;
}

static bool read_counts(struct weft_sequencer *sequencer)
{
    int process = (int)sequencer->peer->entry.key;
    if (!weft_transport_to(process)->read_tallies(process, &sequencer->ticket, sequencer->counts))
        return false;
    for (unsigned lane = 0; lane < WEFT_LANES; lane++)
        if (sequencer->counts[lane][0] | sequencer->counts[lane][1])
            sequencer->lanes_behind |= weft_lane_bit(lane);
    return true;
}

static bool has_caught_up(const struct weft_sequencer *sequencer, unsigned lane)
{
    /* Acquire: these pair with weft_inlet_adopt(), and count_consumed() in arrival.c. */
    const struct weft_inlet *inlet =
        atomic_load_explicit(&sequencer->peer->inlets[lane], memory_order_acquire);
    for (int way = 0; inlet && way < 2; way++)
        if (atomic_load_explicit(&inlet->consumed[way], memory_order_acquire) <
            sequencer->counts[lane][way])
            return false;
    return inlet;
}

static void advance_round(struct weft_sequencer *sequencer)
{
    if (!sequencer->in_round)
        begin_round(sequencer);
    sequencer->has_counts = sequencer->has_counts || read_counts(sequencer);
    if (!sequencer->has_counts)
        return;
    weft_race_window();
    weft_for_each_bit(lane, sequencer->lanes_behind)
        if (has_caught_up(sequencer, (unsigned)lane))
            sequencer->lanes_behind &= ~weft_lane_bit((unsigned)lane);
    sequencer->in_round = sequencer->lanes_behind != 0;
}

static struct weft_message *earliest(const struct weft_sequencer *sequencer)
{
    struct weft_message *earliest = nullptr;
    weft_for_each_bit(slice, sequencer->slices_staged) {
        struct weft_message *head = weft_message_of_link(sequencer->staged[slice]);
        if (!earliest || head->order < earliest->order)
            earliest = head;
    }
    return earliest;
}

static void release_settled(struct weft_sequencer *sequencer, struct weft_link **released)
{
    for (struct weft_message *message;
         (message = earliest(sequencer)) && message->round != sequencer->round;) {
        unsigned slice = weft_slice_of(message->key.tag);
        weft_chain_remove(&sequencer->staged[slice], &message->link);
        if (!sequencer->staged[slice])
            sequencer->slices_staged &= ~(UINT64_C(1) << slice);
        weft_chain_append(released, &message->link);
        sequencer->context->staged--;
    }
}

struct weft_link *weft_sequence_release(struct weft_endpoint *self, struct weft_receive_half *home)
{
    weft_chain_for_each(link, home->settling)
        advance_round(sequencer_of(link));
    weft_guard_drain(self, &home->guard);

    struct weft_link *released = nullptr;
    weft_chain_for_each(link, home->settling) {
        struct weft_sequencer *sequencer = sequencer_of(link);
        if (!sequencer->in_round)
            release_settled(sequencer, &released);
        if (!sequencer->slices_staged) {
            sequencer->context = nullptr;
            weft_chain_remove(&home->settling, link);
        }
    }
    return released;
}

/* ---- The messages that were already waiting ---- */

static int compare_arrivals(const void *left, const void *right)
{
    uint64_t first = (*(struct weft_message *const *)left)->order;
    uint64_t second = (*(struct weft_message *const *)right)->order;
    return (first > second) - (first < second);
}

void weft_sequence_begin(struct weft_endpoint *self, struct weft_context *context)
{
    struct weft_matcher *matcher = &context->home->receive.matcher;
    context->ordering = WEFT_SEQUENCED;
    if (!context->shuffled && !matcher->stamped_waiting)
        return;
    context->shuffled = false;

    struct weft_link *waiting = weft_matcher_extract_messages(self, matcher, context->key.context);
    size_t count = 0;
    weft_chain_for_each(link, waiting)
        count++;
    struct weft_message **unstamped =
        weft_allocate_zeroed(count + 1, sizeof(struct weft_message *));
    count = 0;
    weft_chain_for_each(link, waiting) {
        struct weft_message *message = weft_message_of_link(link);
        if (message->task.kind & WEFT_STAMPED)
            weft_sequence_stage(context, message);
        else
            unstamped[count++] = message;
    }
    /* A sender's unstamped messages all came by the home lane, and before its stamped ones. */
    qsort((void *)unstamped, count, sizeof(struct weft_message *), compare_arrivals);
    for (size_t index = 0; index < count; index++)
        weft_matcher_add_message(matcher, unstamped[index]);
    free((void *)unstamped);
}

void weft_sequencers_free(struct weft_sequencer *sequencers)
{
    for (struct weft_sequencer *sequencer = sequencers, *next; sequencer; sequencer = next) {
        next = sequencer->next;
        for (unsigned slice = 0; slice < WEFT_SLICES; slice++)
            weft_chain_for_each(link, sequencer->staged[slice])
                weft_message_free(weft_self(), weft_message_of_link(link));
        free(sequencer);
    }
}
