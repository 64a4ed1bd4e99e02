/* Two ends, or one that connects to itself, around the real weft_cm_step(). What the driver would
 * know is kept apart from the protocol's state, and every action is checked against it. */
#pragma once

#include "cm_udcm/protocol.h"

#include <stdio.h>
#include <stdlib.h>

enum stage { NONE, CREATED, ATTACHED, OPEN, DRAINING, DRAINED };

/* Small, and with no padding, so that it can be hashed. A queue pair's number is its incarnation.
 */
struct end {
    uint8_t phase, wanted, confirmed, mine, theirs, local, remote;
    /* The driver's. */
    uint8_t created; /* how many, and so the number of the last */
    uint8_t stage, attached_to, wish;
    uint8_t given_up; /* a bit for each queue pair that ended in `fail`, from number 1 */
};

struct pair {
    struct end ends[2];
};

static int ends; /* in use */

[[noreturn]] static void violated(const char *rule);

static void require(bool kept, const char *rule)
{
    if (!kept)
        violated(rule);
}

static int other(int side)
{
    return (side + 1) % ends;
}

static struct weft_cm_address address_of(uint64_t incarnation)
{
    return (struct weft_cm_address){(uint32_t)incarnation, (uint32_t)incarnation * 1000};
}

static uint8_t number_at(struct weft_cm_address address)
{
    require(address.first_packet == address.queue_pair * 1000, "an address is garbled");
    return (uint8_t)address.queue_pair;
}

static bool is_matched(const struct pair *pair, int side)
{
    const struct end *end = &pair->ends[side], *peer = &pair->ends[other(side)];
    return end->stage >= ATTACHED && peer->stage >= ATTACHED && end->attached_to == peer->created &&
           peer->attached_to == end->created;
}

static bool is_abandoned(const struct pair *pair, int side)
{
    unsigned partner = pair->ends[side].attached_to;
    return partner && (pair->ends[other(side)].given_up >> (partner - 1) & 1);
}

/* Whether both last messages may have been delivered. */
static bool can_finish_draining(const struct pair *pair, int side)
{
    return pair->ends[side].stage == DRAINING && is_matched(pair, side) &&
           pair->ends[other(side)].stage >= DRAINING;
}

static void check_fail(const struct pair *pair, int side, const struct weft_cm_event *event,
                       enum weft_cm_fault fault)
{
    bool wish = pair->ends[side].wish;
    const struct weft_cm_message *message = &event->message;
    bool refused = message->kind == WEFT_CM_SAY_REFUSED && pair->ends[side].stage == CREATED &&
                   message->to == pair->ends[side].created;
    bool causes[] = {
        [WEFT_CM_UNREACHABLE] = event->kind == WEFT_CM_ON_SILENCE || is_abandoned(pair, side),
        [WEFT_CM_NO_LOCAL_QUEUE_PAIR] = wish && event->kind == WEFT_CM_ON_DEFEAT,
        [WEFT_CM_NO_REMOTE_QUEUE_PAIR] = wish && refused,
    };
    require(causes[fault], "fail without a cause");
}

static void check_destroy(const struct pair *pair, int side)
{
    const struct end *end = &pair->ends[side], *peer = &pair->ends[other(side)];
    bool matched = is_matched(pair, side);
    if (end->stage >= OPEN || (matched && peer->stage >= OPEN))
        require(end->stage == DRAINED && (!matched || peer->stage == DRAINED),
                "destroyed while data may be on its way");
}

static void act(struct pair *pair, int side, const struct weft_cm_event *event,
                const struct weft_cm_actions *actions)
{
    struct end *end = &pair->ends[side];
    if (actions->attach)
        require(end->stage == CREATED, "attached out of turn");
    if (actions->open) {
        require(end->stage == ATTACHED, "opened out of turn");
        require(is_matched(pair, side) || is_abandoned(pair, side),
                "opened before the other end can receive");
        end->stage = OPEN;
        end->wish = false;
    }
    if (actions->drain) {
        require(end->stage == OPEN, "drained out of turn");
        end->stage = DRAINING;
    }
    if (actions->fail) {
        check_fail(pair, side, event, actions->fault);
        end->wish = false;
        if (end->stage >= ATTACHED && end->created <= 8)
            end->given_up |= 1U << (end->created - 1);
    }
    if (actions->destroy) {
        require(end->stage != NONE, "destroyed twice");
        if (!actions->fail)
            check_destroy(pair, side);
        end->stage = NONE;
        end->attached_to = 0;
    }
    if (actions->send.kind == WEFT_CM_SAY_REFUSED)
        require(event->kind == WEFT_CM_ON_DEFEAT, "refused without a cause");
}

/* Returns what the end sends. */
static struct weft_cm_message apply(struct pair *pair, int side, struct weft_cm_event event)
{
    struct end *end = &pair->ends[side];
    if (event.kind == WEFT_CM_ON_WISH && end->stage != OPEN) {
        end->wish = true;
    } else if (event.kind == WEFT_CM_ON_CREATED) {
        require(end->stage == NONE, "a queue pair is leaked");
        end->stage = CREATED;
        event.incarnation = ++end->created;
        event.address = address_of(end->created);
    } else if (event.kind == WEFT_CM_ON_ATTACHED) {
        end->stage = ATTACHED;
        end->attached_to = end->remote;
    } else if (event.kind == WEFT_CM_ON_DRAINED) {
        end->stage = DRAINED;
    }

    struct weft_cm_state state = {
        .mine = end->mine,
        .theirs = end->theirs,
        .local = address_of(end->local),
        .remote = address_of(end->remote),
        .phase = end->phase,
        .wanted = end->wanted,
        .confirmed = end->confirmed,
    };
    struct weft_cm_outcome next = weft_cm_step(state, &event);
    end->phase = (uint8_t)next.state.phase;
    end->wanted = next.state.wanted;
    end->confirmed = next.state.confirmed;
    end->mine = (uint8_t)next.state.mine;
    end->theirs = (uint8_t)next.state.theirs;
    end->local = number_at(next.state.local);
    end->remote = number_at(next.state.remote);

    act(pair, side, &event, &next.actions);
    require(next.actions.attach == (end->phase == WEFT_CM_ATTACHING), "attaching without attach");
    require(end->stage == NONE || end->phase >= WEFT_CM_OFFERED, "a queue pair is leaked");
    return next.actions.send;
}

/* ---- Where a state leads once the wire is fair: what was on it is lost, and nothing more is. ----
 */

enum { MOST_ROUNDS = 20, LONGEST_EXCHANGE = 20 };

/* Delivers the end's datagram, and the answer to that, and so on. */
static void converse(struct pair *pair, int side, enum weft_cm_event_kind kind)
{
    struct weft_cm_event event = {.kind = kind};
    for (int turn = 0;; turn++) {
        require(turn < LONGEST_EXCHANGE, "datagrams answer each other for ever");
        struct weft_cm_message sent = apply(pair, side, event);
        if (pair->ends[side].phase == WEFT_CM_ATTACHING)
            sent = apply(pair, side, (struct weft_cm_event){.kind = WEFT_CM_ON_ATTACHED});
        if (sent.kind == WEFT_CM_SAY_NOTHING)
            return;
        side = other(side);
        event = (struct weft_cm_event){.kind = WEFT_CM_ON_MESSAGE, .message = sent};
    }
}

static bool is_at_rest(const struct end *end)
{
    return end->phase == WEFT_CM_IDLE || end->phase == WEFT_CM_OPEN;
}

static void settle(struct pair *pair)
{
    for (int side = 0; side < ends; side++)
        if (pair->ends[side].phase == WEFT_CM_ATTACHING)
            apply(pair, side, (struct weft_cm_event){.kind = WEFT_CM_ON_ATTACHED});
    for (int round = 0; !is_at_rest(&pair->ends[0]) || !is_at_rest(&pair->ends[1]); round++) {
        require(round < MOST_ROUNDS, "stuck on a fair wire");
        for (int side = 0; side < ends; side++) {
            if (pair->ends[side].phase == WEFT_CM_WAITING)
                converse(pair, side, WEFT_CM_ON_CREATED);
            else if (can_finish_draining(pair, side))
                converse(pair, side, WEFT_CM_ON_DRAINED);
            else if (weft_cm_is_timed(pair->ends[side].phase))
                converse(pair, side, WEFT_CM_ON_TIMER);
        }
    }
    for (int side = 0; side < ends; side++) {
        require(!pair->ends[side].wish, "a wish is forgotten");
        if (pair->ends[side].stage != NONE && !is_abandoned(pair, side))
            require(is_matched(pair, side) && pair->ends[side].stage == OPEN, "half a connection");
    }
}

static void close_down(struct pair *pair, int closer)
{
    for (int side = closer; side < closer + ends; side++) {
        converse(pair, side % ends, WEFT_CM_ON_EVICT);
        settle(pair);
    }
    require(pair->ends[0].stage == NONE && pair->ends[1].stage == NONE, "a queue pair is leaked");
}

/* Every wish ends; the pair can then close, leaving nothing, and make exactly one connection. */
static void check_fair_future(struct pair pair, int side)
{
    settle(&pair);
    close_down(&pair, side);
    converse(&pair, side, WEFT_CM_ON_WISH);
    settle(&pair);
    require(pair.ends[0].stage == OPEN && is_matched(&pair, 0), "a wish brings no connection");
}

/* The other end dies. */
static void check_lonely_future(struct pair pair, int side)
{
    struct end *end = &pair.ends[side];
    for (int round = 0; end->phase != WEFT_CM_IDLE; round++) {
        require(round < MOST_ROUNDS, "stuck on a dead peer");
        enum weft_cm_event_kind kind = end->phase == WEFT_CM_WAITING     ? WEFT_CM_ON_CREATED
                                       : end->phase == WEFT_CM_PAUSED    ? WEFT_CM_ON_TIMER
                                       : end->phase == WEFT_CM_ATTACHING ? WEFT_CM_ON_ATTACHED
                                       : end->phase == WEFT_CM_OPEN      ? WEFT_CM_ON_EVICT
                                                                         : WEFT_CM_ON_SILENCE;
        require(kind != WEFT_CM_ON_SILENCE || weft_cm_is_timed(end->phase), "stuck with no timer");
        apply(&pair, side, (struct weft_cm_event){.kind = kind});
    }
    require(!end->wish, "a wish is forgotten");
}
