/* ranks: 1 */
/* Every state that the protocol can reach, with a bound only on the queue pairs that an end makes.
 *
 * The wire is the set of all datagrams ever sent, any of which may arrive at any time, or never.
 * That covers loss, doubling, reordering and replay. A fuller wire can do all that an emptier one
 * can, so of two states with the same ends, one whose wire is part of the other's is left out.
 *
 * Higher bounds are reached by merging all wires that go with the same ends. That allows more than
 * can really happen, so a pass still holds, but the path to a violation may be no real one. */
#include "../support/check.h"
#include "model.h"

#include "util/fatal.h"

#include <string.h>

enum { MOST_INCARNATIONS = 7, KINDS = WEFT_CM_SAY_REFUSED };

struct world {
    struct pair pair;
    uint64_t wire[2][KINDS]; /* to each end, of each kind: bit 8 * from + to */
};

struct move {
    uint8_t side, event, kind, ends; /* the last two are a datagram's */
};

static struct visit {
    struct world world;
    uint32_t parent;
    uint32_t sibling; /* the next with the same ends */
    uint32_t next;    /* in `agenda` */
    bool covered;     /* by one with a fuller wire */
    struct move move;
} *visits;
static uint32_t visit_count, pair_count;

enum { START = 1 /* visit 0 is none */, SLOTS = 1 << 22 };
static uint32_t *slots; /* the first visit of each state of the ends */
static int incarnations[2];
static bool merging;

/* What is still to be expanded, by the datagrams on its wire. The fullest go first, since they
 * cover the most. */
static uint32_t agenda[2 * KINDS * 64];
static int fullest;

/* For a report. */
static uint32_t current;
static const struct move *attempted;

static void print_move(struct move move)
{
    static const char *const events[] = {"wish",   "hears", "created", "attached", "setback",
                                         "defeat", "evict", "drained", "timer",    "silence"};
    static const char *const kinds[] = {"",        "offered", "attached", "open",   "draining",
                                        "drained", "gone",    "busy",     "refused"};
    fprintf(stderr, "  %c: %s", 'A' + move.side, events[move.event]);
    if (move.event == WEFT_CM_ON_MESSAGE)
        fprintf(stderr, " %s from %d to %d", kinds[move.kind], move.ends / 8, move.ends % 8);
    fputc('\n', stderr);
}

static void print_path(uint32_t index)
{
    if (index == START)
        return;
    print_path(visits[index].parent);
    if (memcmp(&visits[index].world, &visits[visits[index].parent].world, sizeof(struct pair)) != 0)
        print_move(visits[index].move);
}

[[noreturn]] static void violated(const char *rule)
{
    fprintf(stderr, "VIOLATED: %s, after\n", rule);
    print_path(current);
    print_move(*attempted);
    _Exit(EXIT_FAILURE);
}

static uint32_t *slot_of(const struct pair *pair)
{
    uint64_t words[sizeof *pair / 8], hash = 0;
    memcpy(words, pair, sizeof words);
    for (size_t i = 0; i < sizeof words / 8; i++)
        hash = (hash ^ hash >> 29 ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    for (uint32_t at = (uint32_t)(hash >> 32);; at++) {
        uint32_t *slot = &slots[at % SLOTS];
        if (!*slot || !memcmp(&visits[*slot].world.pair, pair, sizeof *pair))
            return slot;
    }
}

static bool covers(const struct world *fuller, const struct world *emptier)
{
    for (int side = 0; side < ends; side++)
        for (int kind = 0; kind < KINDS; kind++)
            if (emptier->wire[side][kind] & ~fuller->wire[side][kind])
                return false;
    return true;
}

static struct world merge(struct world world, const struct world *more)
{
    for (int side = 0; side < ends; side++)
        for (int kind = 0; kind < KINDS; kind++)
            world.wire[side][kind] |= more->wire[side][kind];
    return world;
}

static int count_datagrams(const struct world *world)
{
    int count = 0;
    for (int side = 0; side < ends; side++)
        for (int kind = 0; kind < KINDS; kind++)
            count += __builtin_popcountll(world->wire[side][kind]);
    return count;
}

static bool take_next(void)
{
    while (fullest && !agenda[fullest])
        fullest--;
    current = agenda[fullest];
    if (current)
        agenda[fullest] = visits[current].next;
    return current;
}

static void reach(const struct world *world, const struct move *move)
{
    uint32_t *slot = slot_of(&world->pair);
    struct world merged;
    if (merging && *slot) {
        merged = merge(*world, &visits[*slot].world);
        world = &merged;
    }
    if (!*slot) {
        CHECK(++pair_count < SLOTS / 2);
        attempted = move;
        for (int side = 0; side < ends; side++) {
            check_fair_future(world->pair, side);
            check_lonely_future(world->pair, side);
        }
    }
    /* None of these covers another, so none is removed before a return. */
    for (uint32_t *place = slot; *place;) {
        struct visit *known = &visits[*place];
        if (covers(&known->world, world))
            return;
        known->covered = covers(world, &known->world);
        if (known->covered)
            *place = known->sibling;
        else
            place = &known->sibling;
    }
    visits = weft_make_room(visits, visit_count, sizeof *visits);
    int datagrams = count_datagrams(world);
    visits[visit_count] = (struct visit){*world, current, *slot, agenda[datagrams], false, *move};
    *slot = agenda[datagrams] = visit_count++;
    fullest = datagrams > fullest ? datagrams : fullest;
}

static bool can_happen(const struct pair *pair, int side, enum weft_cm_event_kind kind)
{
    const struct end *end = &pair->ends[side];
    bool attaching = end->phase == WEFT_CM_ATTACHING, waiting = end->phase == WEFT_CM_WAITING;
    switch (kind) {
    case WEFT_CM_ON_CREATED:
        return waiting && end->created < incarnations[side];
    case WEFT_CM_ON_ATTACHED:
        return attaching;
    case WEFT_CM_ON_SETBACK:
    case WEFT_CM_ON_DEFEAT:
        return waiting || attaching;
    case WEFT_CM_ON_DRAINED: /* a peer that gave up may have sent its last message first */
        return can_finish_draining(pair, side) ||
               (end->stage == DRAINING && is_abandoned(pair, side));
    case WEFT_CM_ON_TIMER:
        return weft_cm_is_timed(end->phase);
    case WEFT_CM_ON_SILENCE: /* even of a peer that lives */
        return weft_cm_is_timed(end->phase) && end->phase != WEFT_CM_PAUSED;
    default:
        return !attaching;
    }
}

static size_t list_moves(const struct world *world, struct move *moves)
{
    size_t count = 0;
    for (int side = 0; side < ends; side++) {
        for (int event = 0; event <= WEFT_CM_ON_SILENCE; event++)
            if (event != WEFT_CM_ON_MESSAGE && can_happen(&world->pair, side, event))
                moves[count++] = (struct move){side, event, 0, 0};
        for (int kind = 1; kind <= KINDS && can_happen(&world->pair, side, WEFT_CM_ON_MESSAGE);
             kind++)
            for (uint64_t rest = world->wire[side][kind - 1]; rest; rest &= rest - 1)
                moves[count++] =
                    (struct move){side, WEFT_CM_ON_MESSAGE, kind, __builtin_ctzll(rest)};
    }
    return count;
}

static bool has_address(enum weft_cm_message_kind kind)
{
    return kind == WEFT_CM_SAY_OFFERED || kind == WEFT_CM_SAY_ATTACHED;
}

static void make_move(struct world *world, const struct move *move)
{
    struct weft_cm_event event = {
        .kind = move->event,
        .message = {move->kind, move->ends / 8, move->ends % 8,
                    address_of(has_address(move->kind) ? move->ends / 8 : 0)},
    };
    attempted = move;
    struct weft_cm_message sent = apply(&world->pair, move->side, event);
    if (has_address(sent.kind))
        require(number_at(sent.address) == sent.from, "an address is garbled");
    if (sent.kind != WEFT_CM_SAY_NOTHING)
        world->wire[other(move->side)][sent.kind - 1] |= UINT64_C(1) << (8 * sent.from + sent.to);
}

/* Moves that only add datagrams are made first. */
static void expand(struct world world)
{
    static struct move moves[2 * (KINDS * 64 + WEFT_CM_ON_SILENCE)];
    static struct world successors[sizeof moves / sizeof *moves];
    struct world fuller = world;
    size_t count = list_moves(&world, moves), changes = 0;
    for (size_t i = 0; i < count; i++) {
        struct world *next = &successors[changes];
        *next = fuller;
        make_move(next, &moves[i]);
        if (!memcmp(&next->pair, &world.pair, sizeof world.pair))
            fuller = *next;
        else
            moves[changes++] = moves[i];
    }
    if (memcmp(&fuller, &world, sizeof world) != 0) {
        reach(&fuller, &moves[0]);
        return;
    }
    for (size_t i = 0; i < changes; i++)
        reach(&successors[i], &moves[i]);
}

/* `second` is 0 for an end that connects to itself. */
static void explore(int first, int second)
{
    CHECK(first <= MOST_INCARNATIONS && second <= MOST_INCARNATIONS);
    ends = second ? 2 : 1;
    incarnations[0] = first;
    incarnations[1] = second;
    slots = weft_allocate_zeroed(SLOTS, sizeof *slots);
    visits = weft_make_room(nullptr, 0, sizeof *visits);
    visit_count = current = START;
    pair_count = 0;
    reach(&(struct world){}, &(struct move){});
    while (take_next())
        if (!visits[current].covered)
            expand(visits[current].world);

    size_t states = 0, reopened = 0;
    for (const struct visit *visit = &visits[START]; visit < visits + visit_count; visit++) {
        const struct end *end = &visit->world.pair.ends[0];
        states += !visit->covered;
        reopened += end->stage == OPEN && end->created == first;
    }
    if (second)
        printf("two peers, up to %d and %d queue pairs: ", first, second);
    else
        printf("one peer and itself, up to %d queue pairs: ", first);
    printf("%zu states%s\n", states, merging ? ", wires merged" : "");
    CHECK(reopened);
    free(slots);
    free(visits);
}

int main(void)
{
    if (!native && !full) {
        explore(2, 1);
        return 0;
    }
    explore(2, 2);
    explore(full ? 5 : 4, 0);
    merging = true;
    explore(3, full ? 3 : 2);
    explore(MOST_INCARNATIONS, 0);
}
