/* Everything read here outside a guard is a relaxed hint: a stale value delays the work to a later
 * poll, or costs a needless entry. Both halves of a lane write its heartbeat, so a beat may be
 * lost, which costs the same. */
#include "progress/poll.h"

#include "progress/arrival.h"
#include "progress/match.h"
#include "progress/outlet.h"
#include "progress/routine.h"
#include "transports/net/network.h"

constexpr int64_t SWEEP_INTERVAL = 10 * WEFT_MICROSECOND;

/* How long a lane's owner may leave work undone before a sweep takes the lane from it. */
constexpr int64_t NEGLECT = 50 * WEFT_MICROSECOND;

/* How long a thread that is busy with its own lanes leaves the others alone. */
constexpr int64_t LONG_NEGLECT = WEFT_MILLISECOND;

static uint32_t heartbeat_of(unsigned lane)
{
    return atomic_load_explicit(&weft_lanes[lane].receive.heartbeat, memory_order_relaxed);
}

WEFT_INLINE void beat(struct weft_endpoint *self, unsigned lane)
{
    self->beats[lane] = heartbeat_of(lane) + 1;
    atomic_store_explicit(&weft_lanes[lane].receive.heartbeat, self->beats[lane],
                          memory_order_relaxed);
}

WEFT_INLINE bool has_chores(struct weft_lane *lane)
{
    return atomic_load_explicit(&lane->receive.has_chores, memory_order_relaxed);
}

WEFT_INLINE bool has_callers(void)
{
    return atomic_load_explicit(weft_shared.doorway.callers, memory_order_relaxed);
}

WEFT_INLINE bool needs_entry(struct weft_lane *lane)
{
    for (struct weft_inlet *inlet = weft_lane_inlets(lane); inlet; inlet = inlet->next)
        if (weft_link_seems_ready(&inlet->reader))
            return true;
    return !weft_stack_seems_empty(&lane->receive.guard.inbox) || has_chores(lane);
}

WEFT_INLINE bool has_fetches(struct weft_lane *lane)
{
    return !weft_stack_seems_empty(&lane->receive.fetches);
}

WEFT_INLINE bool has_reminders(struct weft_lane *lane)
{
    return atomic_load_explicit(&lane->has_reminders, memory_order_relaxed);
}

WEFT_INLINE bool has_routines_due(struct weft_lane *lane)
{
    return !weft_stack_seems_empty(&lane->routines.inbox) || has_reminders(lane);
}

static WEFT_NOINLINE bool serve_routines(struct weft_endpoint *self, unsigned number)
{
    struct weft_guard *guard = &weft_lanes[number].routines;
    if (!weft_guard_acquire(self, guard)) {
        /* Whoever is inside will see to the inbox, but not to these. */
        if (has_reminders(&weft_lanes[number]))
            weft_pager_call(weft_shared.doorway.pager, false);
        return false;
    }
    beat(self, number);
    weft_reminders_run(number);
    weft_guard_release(self, guard);
    return true;
}

WEFT_INLINE bool serve_receives(struct weft_endpoint *self, unsigned number)
{
    struct weft_lane *lane = &weft_lanes[number];
    bool any = !weft_stack_seems_empty(&lane->receive.guard.inbox);
    if (!weft_guard_enter(self, &lane->receive.guard))
        return false;
    beat(self, number);
    any |= weft_arrivals_read(self, lane);
    if (weft_unlikely(has_chores(lane)))
        any |= weft_match_chores(self, &lane->receive);
    weft_guard_leave(self, &lane->receive.guard);
    return any;
}

static WEFT_NOINLINE bool serve_backlog(struct weft_endpoint *self, unsigned number)
{
    struct weft_send_half *half = &weft_lanes[number].send;
    bool any = !weft_stack_seems_empty(&half->guard.inbox);
    if (!weft_guard_enter(self, &half->guard)) {
        self->kept_out = true;
        return false;
    }
    beat(self, number);
    any |= weft_outlets_flush(half);
    weft_guard_leave(self, &half->guard);
    return any;
}

bool weft_poll_lanes(struct weft_endpoint *self, uint64_t lanes)
{
    if (weft_unlikely(has_callers()))
        weft_shm_accept(weft_inlet_adopt);
    bool any = weft_unlikely(weft_shared.networked) && weft_network_poll(lanes);
    weft_for_each_bit(number, lanes & weft_lanes_active()) {
        struct weft_lane *lane = &weft_lanes[number];
        if (needs_entry(lane))
            any |= serve_receives(self, (unsigned)number);
        if (weft_unlikely(has_fetches(lane)) && !self->leaves_fetches)
            any |= weft_transfer_run_fetches(self, &lane->receive);
        if (weft_unlikely(has_routines_due(lane)))
            any |= serve_routines(self, (unsigned)number);
    }
    weft_for_each_bit(number, lanes & weft_lanes_backlogged())
        any |= serve_backlog(self, (unsigned)number);
    return any;
}

uint64_t weft_poll_attended(struct weft_endpoint *self)
{
    uint64_t attended = 0;
    weft_for_each_bit(lane, weft_lanes_active()) {
        uint32_t heartbeat = heartbeat_of((unsigned)lane);
        if (heartbeat != self->beats[lane])
            attended |= weft_lane_bit((unsigned)lane);
        self->beats[lane] = heartbeat;
    }
    return attended;
}

/* Those of the lanes that no other thread has served for a while. */
static uint64_t neglected(struct weft_endpoint *self, uint64_t lanes, int64_t period)
{
    int64_t now = weft_nanoseconds();
    if (now - self->beats_time < period)
        return 0;
    self->beats_time = now;
    return lanes & ~weft_poll_attended(self);
}

WEFT_NOINLINE bool weft_poll_sweep(struct weft_endpoint *self)
{
    /* A lane that only sends may still have a port of the network to serve. */
    uint64_t active = weft_lanes_active(), unowned = WEFT_ALL_LANES & ~active, owned = 0;
    weft_for_each_bit(number, active) {
        struct weft_lane *lane = &weft_lanes[number];
        uint64_t bit = weft_lane_bit((unsigned)number);
        bool anothers =
            weft_guard_is_anothers(self, &lane->receive.guard) ||
            (has_routines_due(lane) && weft_guard_is_anothers(self, &lane->routines)) ||
            (weft_lanes_backlogged() & bit && weft_guard_is_anothers(self, &lane->send.guard));
        *(anothers ? &owned : &unowned) |= bit;
    }
    bool any = weft_poll_lanes(self, owned ? unowned | neglected(self, owned, NEGLECT) : unowned);
    any |= weft_transfer_assist();
    if (weft_unlikely(weft_shared.networked))
        weft_network_check_peers();
    return any;
}

bool weft_poll_once(struct weft_endpoint *self, uint64_t lanes)
{
    bool any = weft_poll_lanes(self, lanes);
    if (weft_unlikely(++self->polls % WEFT_POLLS_PER_LOOK_AROUND == 0))
        any |= weft_poll_lanes(self, neglected(self, WEFT_ALL_LANES, LONG_NEGLECT));
    return any;
}

WEFT_LINK_INLINE void weft_poll_count_visit(struct weft_endpoint *self, unsigned lane)
{
    self->polls++;
    beat(self, lane);
}

bool weft_poll_for_test(struct weft_endpoint *self, uint64_t lanes)
{
    weft_habit_stay_away(&self->habit);
    if (weft_poll_once(self, lanes))
        return true;
    int64_t now = weft_nanoseconds();
    if (now - self->sweep_time < SWEEP_INTERVAL)
        return false;
    self->sweep_time = now;
    if (!weft_poll_sweep(self))
        return false;
    weft_poll_lanes(self, lanes); /* for what the sweep has forwarded */
    return true;
}

bool weft_poll_unfinished(struct weft_endpoint *self)
{
    /* Room on a link shows only inside the guard, and whoever was there may not have used it. */
    if (self->kept_out) {
        self->kept_out = false;
        return true;
    }
    weft_for_each_bit(number, weft_lanes_active())
        if (needs_entry(&weft_lanes[number]) || has_fetches(&weft_lanes[number]) ||
            has_routines_due(&weft_lanes[number]))
            return true;
    weft_for_each_bit(number, weft_lanes_backlogged())
        if (!weft_stack_seems_empty(&weft_lanes[number].send.guard.inbox))
            return true;
    return has_callers();
}

void weft_engine_poll(const struct weft_request *request)
{
    weft_poll_for_test(weft_self(), request ? weft_request_lanes(request) : 0);
}
