#include "cm_udcm/protocol.h"

static void say(struct weft_cm_outcome *next, enum weft_cm_message_kind kind, uint64_t from,
                uint64_t to)
{
    next->actions.send = (struct weft_cm_message){.kind = kind, .from = from, .to = to};
}

static void announce(struct weft_cm_outcome *next)
{
    static const enum weft_cm_message_kind kinds[] = {
        [WEFT_CM_OFFERED] = WEFT_CM_SAY_OFFERED, [WEFT_CM_ATTACHED] = WEFT_CM_SAY_ATTACHED,
        [WEFT_CM_OPEN] = WEFT_CM_SAY_OPEN,       [WEFT_CM_DRAINING] = WEFT_CM_SAY_DRAINING,
        [WEFT_CM_DRAINED] = WEFT_CM_SAY_DRAINED,
    };
    say(next, kinds[next->state.phase], next->state.mine, next->state.theirs);
    next->actions.send.address = next->state.local;
}

static void enter(struct weft_cm_outcome *next, enum weft_cm_phase phase)
{
    next->state.phase = phase;
    announce(next);
}

/* Only the wish remains. */
static void start_over(struct weft_cm_outcome *next)
{
    bool wanted = next->state.wanted;
    next->actions.destroy |= next->state.mine != 0;
    next->state = (struct weft_cm_state){
        .phase = wanted ? WEFT_CM_WAITING : WEFT_CM_IDLE,
        .wanted = wanted,
    };
}

static void leave(struct weft_cm_outcome *next)
{
    if (next->state.mine)
        say(next, WEFT_CM_SAY_GONE, next->state.mine, 0);
    start_over(next);
}

static void fail(struct weft_cm_outcome *next, enum weft_cm_fault fault)
{
    next->actions.fail = true;
    next->actions.fault = fault;
    next->state.wanted = false;
    leave(next);
}

static void note_peer(struct weft_cm_outcome *next, uint64_t incarnation,
                      struct weft_cm_address address)
{
    next->state.theirs = incarnation;
    next->state.remote = address;
}

static void begin_attaching(struct weft_cm_outcome *next, bool confirmed)
{
    next->actions.attach = true;
    next->state.confirmed = confirmed;
    next->state.phase = WEFT_CM_ATTACHING;
}

static void open_up(struct weft_cm_outcome *next)
{
    next->actions.open = true;
    next->state.wanted = next->state.confirmed = false;
    next->state.phase = WEFT_CM_OPEN;
}

static void begin_draining(struct weft_cm_outcome *next)
{
    next->actions.drain = true;
    next->state.phase = WEFT_CM_DRAINING;
}

static void lose_peer(struct weft_cm_outcome *next)
{
    enum weft_cm_phase phase = next->state.phase;
    /* An end that has opened goes before this one has drained only if it has given up. */
    if (phase == WEFT_CM_OPEN || phase == WEFT_CM_DRAINING)
        fail(next, WEFT_CM_UNREACHABLE);
    else
        start_over(next);
}

static void hear_offer(struct weft_cm_outcome *next, const struct weft_cm_message *offer)
{
    struct weft_cm_state *state = &next->state;
    if (!state->theirs) {
        note_peer(next, offer->from, offer->address);
        if (state->phase == WEFT_CM_OFFERED)
            begin_attaching(next, false);
        else if (state->phase == WEFT_CM_IDLE)
            state->phase = WEFT_CM_WAITING;
    } else if (offer->from == state->theirs) {
        if (!state->mine)
            say(next, WEFT_CM_SAY_BUSY, 0, offer->from);
        else if (state->phase == WEFT_CM_ATTACHED)
            announce(next);
    }
}

/* The sender is attached to this end's queue pair, and this end to the sender's. */
static void hear_partner(struct weft_cm_outcome *next, enum weft_cm_message_kind kind)
{
    struct weft_cm_state *state = &next->state;
    next->actions.heard = true;
    if (state->phase == WEFT_CM_ATTACHED)
        open_up(next);
    if (kind == WEFT_CM_SAY_ATTACHED) {
        announce(next);
    } else if (kind == WEFT_CM_SAY_DRAINED && state->phase == WEFT_CM_DRAINED) {
        leave(next);
    } else if (kind != WEFT_CM_SAY_OPEN) {
        if (state->phase == WEFT_CM_OPEN)
            begin_draining(next);
        say(next, WEFT_CM_SAY_BUSY, 0, state->theirs);
    }
}

static void hear(struct weft_cm_outcome *next, const struct weft_cm_message *message)
{
    struct weft_cm_state *state = &next->state;
    bool superseded = message->from > state->theirs;
    bool gone = message->kind == WEFT_CM_SAY_GONE && message->from == state->theirs;
    if (state->theirs && (superseded || gone))
        lose_peer(next);

    bool for_me = message->to == state->mine;
    switch (message->kind) {
    case WEFT_CM_SAY_NOTHING:
    case WEFT_CM_SAY_GONE:
        break;
    case WEFT_CM_SAY_BUSY:
        next->actions.heard = for_me;
        break;
    case WEFT_CM_SAY_REFUSED:
        if (for_me && state->phase == WEFT_CM_OFFERED)
            fail(next, WEFT_CM_NO_REMOTE_QUEUE_PAIR);
        break;
    case WEFT_CM_SAY_OFFERED:
        hear_offer(next, message);
        break;
    case WEFT_CM_SAY_ATTACHED:
    case WEFT_CM_SAY_OPEN:
    case WEFT_CM_SAY_DRAINING:
    case WEFT_CM_SAY_DRAINED:
        if (!for_me) {
            say(next, WEFT_CM_SAY_GONE, message->to, 0);
        } else if (message->from == state->theirs) {
            hear_partner(next, message->kind);
        } else if (state->phase == WEFT_CM_OFFERED && message->kind == WEFT_CM_SAY_ATTACHED) {
            note_peer(next, message->from, message->address);
            begin_attaching(next, true);
        }
        break;
    }
}

static void pause_after_setback(struct weft_cm_outcome *next)
{
    struct weft_cm_state before = next->state;
    leave(next);
    if (!before.confirmed) /* its offer still stands */
        note_peer(next, before.theirs, before.remote);
    next->state.phase = WEFT_CM_PAUSED;
}

static void admit_defeat(struct weft_cm_outcome *next)
{
    struct weft_cm_state before = next->state;
    if (before.wanted)
        fail(next, WEFT_CM_NO_LOCAL_QUEUE_PAIR);
    else
        leave(next);
    if (before.theirs && !before.confirmed)
        say(next, WEFT_CM_SAY_REFUSED, 0, before.theirs);
}

struct weft_cm_outcome weft_cm_step(struct weft_cm_state state, const struct weft_cm_event *event)
{
    struct weft_cm_outcome next = {.state = state};
    switch (event->kind) {
    case WEFT_CM_ON_WISH:
        next.state.wanted = state.phase != WEFT_CM_OPEN;
        if (state.phase == WEFT_CM_IDLE)
            next.state.phase = WEFT_CM_WAITING;
        break;
    case WEFT_CM_ON_MESSAGE:
        hear(&next, &event->message);
        break;
    case WEFT_CM_ON_CREATED:
        next.state.mine = event->incarnation;
        next.state.local = event->address;
        if (state.theirs)
            begin_attaching(&next, false);
        else
            enter(&next, WEFT_CM_OFFERED);
        break;
    case WEFT_CM_ON_ATTACHED:
        next.state.phase = WEFT_CM_ATTACHED;
        if (state.confirmed)
            open_up(&next);
        announce(&next);
        break;
    case WEFT_CM_ON_SETBACK:
        pause_after_setback(&next);
        break;
    case WEFT_CM_ON_DEFEAT:
        admit_defeat(&next);
        break;
    case WEFT_CM_ON_EVICT:
        if (state.phase == WEFT_CM_OFFERED) {
            leave(&next);
        } else if (state.phase == WEFT_CM_OPEN) {
            begin_draining(&next);
            announce(&next);
        }
        break;
    case WEFT_CM_ON_DRAINED:
        if (state.phase == WEFT_CM_DRAINING)
            enter(&next, WEFT_CM_DRAINED);
        break;
    case WEFT_CM_ON_TIMER:
        if (state.phase == WEFT_CM_PAUSED)
            next.state.phase = WEFT_CM_WAITING;
        else
            announce(&next);
        break;
    case WEFT_CM_ON_SILENCE:
        fail(&next, WEFT_CM_UNREACHABLE);
        break;
    }
    return next;
}
