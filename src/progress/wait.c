/* Waiting: spin, then yield, then sleep.
 *
 * How long a thread spins before it yields is learnt from its own waits. With a core to itself they
 * end quickly, and it spins through them. Where threads outnumber cores they are long, since what
 * it waits for needs this core, and it soon yields almost at once. But an answer that comes while
 * it spins shows that its partner is running, and it grows patient so that they stay together.
 *
 * A wait for the network is long either way, and tells nothing of that. A blocking collective among
 * more processes than cores needs this core, however quick some answers are. In both, the thread
 * yields at once, and if the kernel says that nobody else wanted the core, it spins through its
 * next waits.
 */
#include "launch/job.h"
#include "progress/engine.h"
#include "progress/failure.h"
#include "progress/peer.h"
#include "progress/poll.h"
#include "progress/sleep.h"
#include "progress/stall.h"
#include "transports/net/hold.h"
#include "transports/selection.h"

#include <sched.h>
#include <sys/resource.h>

enum {
    REQUESTS_WORTH_A_POLL = 256,
    POLLS_PER_LOOK = 8, /* these two are powers of two */
    SLOW_POLLS_PER_LOOK = 2,
    BYTES_PER_NANOSECOND = 16,
    YIELDS_BEFORE_SLEEP = 16,
    LONE_WAITS = 16
};

constexpr int64_t LEAST_SPIN = 200;
constexpr int64_t ROUND_TRIP = 2 * WEFT_MICROSECOND;
constexpr int64_t MOST_SPIN = 16 * WEFT_MICROSECOND;
constexpr int64_t QUICK_WAIT = 4 * WEFT_MICROSECOND;
constexpr int64_t PAGING_DELAY = 30 * WEFT_MICROSECOND;
constexpr int64_t SHORT_TURN = 500 * WEFT_MICROSECOND;
constexpr int64_t AWAKE_TIME = WEFT_MILLISECOND;

struct awaited {
    struct weft_request *const *requests;
    size_t count;
};

/* The index of a request that is done, or else the count and the lanes to poll. */
WEFT_INLINE size_t scan(struct awaited awaited, uint64_t *lanes)
{
    *lanes = 0;
    for (size_t index = 0; index < awaited.count; index++) {
        const struct weft_request *request = awaited.requests[index];
        if (!request)
            continue;
        if (weft_request_done(request))
            return index;
        *lanes |= weft_request_lanes(request);
    }
    return awaited.count;
}

static int needed_process(const struct weft_request *request)
{
    /* Relaxed: a hint. */
    if (request->task.role == WEFT_ROLE_SIGNAL)
        return atomic_load_explicit(&request->needed_process, memory_order_relaxed);
    /* Acquire: pairs with weft_request_depend_on(). */
    return atomic_load_explicit(&request->lanes, memory_order_acquire) & WEFT_NEEDS_PEER
               ? request->outlet->process
               : WEFT_NO_PROCESS;
}

static void page_peers(struct awaited awaited)
{
    for (size_t index = 0; index < awaited.count; index++) {
        const struct weft_request *request = awaited.requests[index];
        int process = request ? needed_process(request) : WEFT_NO_PROCESS;
        if (process != WEFT_NO_PROCESS && process != weft_job.rank)
            weft_transport_to(process)->page(process, true);
    }
}

/* The two ends of a large transfer wait for each other often and briefly. A yield could hand the
 * core to a thread that computes, for a whole time slice, so they spin about as long as the copy
 * takes. */
static bool is_in_mid_transfer(struct awaited awaited, int64_t idle)
{
    const struct weft_request *request = awaited.requests[0];
    return request && weft_request_lanes(request) & WEFT_NEEDS_PEER && idle < PAGING_DELAY &&
           (size_t)idle < request->buffer.bytes / BYTES_PER_NANOSECOND;
}

/* Returns whether that has completed a request. */
static WEFT_COLD bool give_up(struct awaited awaited)
{
    for (size_t index = 0; index < awaited.count; index++)
        if (awaited.requests[index] && weft_failure_give_up(awaited.requests[index]))
            return true;
    return false;
}

struct pace {
    struct weft_stall_timer timer; /* `began` is zero before the first look at the clock */
    int64_t spun_from;             /* the start of this spell of spinning */
    int64_t idle_from;
    int64_t looked; /* at the clock, last */
    int yields;     /* since it was last of use */
    bool paged;     /* likewise */
    bool gave_way;
    bool takes_turns; /* in a collective, with processes that share its core */
};

WEFT_INLINE bool takes_turns(struct awaited awaited)
{
    return weft_unlikely(weft_shared.crowded) && awaited.requests[0] &&
           weft_request_context_id(awaited.requests[0]) & WEFT_CONTEXT_INTERNAL;
}

/* Since it last asked. */
static bool has_kept_core(struct weft_endpoint *self)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    long earlier = self->core_losses;
    self->core_losses = usage.ru_nivcsw;
    return earlier == self->core_losses;
}

static void give_way(struct weft_endpoint *self, struct pace *pace, int64_t now)
{
    weft_guards_disown(self);
    sched_yield();
    pace->yields++;
    pace->gave_way = true;
    pace->spun_from = pace->looked = weft_nanoseconds();
    if (!weft_shared.networked && !pace->takes_turns)
        return;
    bool is_alone = pace->spun_from - now < QUICK_WAIT && has_kept_core(self);
    self->lone_waits = is_alone ? LONE_WAITS : 0;
    self->gets_core_back = weft_shared.networked && pace->spun_from - now < SHORT_TURN;
}

static int64_t spin_of(const struct weft_endpoint *self, const struct pace *pace)
{
    if (self->lone_waits)
        return MOST_SPIN;
    return pace->takes_turns ? 0 : self->spin_nanoseconds;
}

/* A poll of the network may be a system call, so a thread that shares its core makes few. */
WEFT_INLINE bool yields_at_once(const struct weft_endpoint *self, const struct pace *pace)
{
    return weft_unlikely(weft_shared.networked || pace->takes_turns) &&
           spin_of(self, pace) <= ROUND_TRIP;
}

/* Every few polls. */
static WEFT_NOINLINE void pace_wait(struct weft_endpoint *self, struct awaited awaited,
                                    struct pace *pace, bool worked)
{
    int64_t now = pace->looked = weft_nanoseconds();
    if (!pace->timer.began) {
        pace->timer = (struct weft_stall_timer){.began = now};
        pace->spun_from = pace->idle_from = now;
        if (yields_at_once(self, pace) && !worked && !is_in_mid_transfer(awaited, 0)) {
            weft_holds_release(0);
            give_way(self, pace, now);
        }
        return;
    }
    if (weft_failure_is_declared() && give_up(awaited))
        return;
    int64_t next_check = weft_stall_check(&pace->timer, awaited.requests, awaited.count);
    if (weft_poll_sweep(self) || worked) {
        pace->idle_from = now;
        pace->yields = 0;
        pace->paged = false;
        return;
    }
    if (!pace->paged && now - pace->idle_from > PAGING_DELAY) {
        page_peers(awaited);
        pace->paged = true;
    }
    if (now - pace->spun_from < spin_of(self, pace) ||
        is_in_mid_transfer(awaited, now - pace->idle_from))
        return;
    if (pace->yields < YIELDS_BEFORE_SLEEP || now - pace->idle_from <= AWAKE_TIME) {
        give_way(self, pace, now);
        return;
    }
    weft_sleep_on(self, awaited.requests, awaited.count, next_check);
    pace->spun_from = pace->looked = weft_nanoseconds();
}

/* Returns whether the wait was quick. */
static WEFT_NOINLINE bool end_pacing(struct weft_endpoint *self, const struct pace *pace)
{
    weft_stall_end(&pace->timer);
    bool was_quick = pace->looked - pace->timer.began < QUICK_WAIT;
    int64_t spin = self->spin_nanoseconds;
    self->spin_nanoseconds = weft_clamp(was_quick ? 2 * spin : spin / 2, LEAST_SPIN, MOST_SPIN);
    self->lone_waits -= self->lone_waits > 0;
    return was_quick;
}

WEFT_INLINE size_t wait_for(struct awaited awaited)
{
    struct weft_endpoint *self = weft_self();
    weft_habit_begin_wait(&self->habit);
    struct pace pace;
    pace.timer.began = 0;
    pace.yields = 0;
    pace.paged = false;
    pace.gave_way = false;
    pace.takes_turns = takes_turns(awaited);
    bool worked = false, spun = false;
    unsigned look_mask = (yields_at_once(self, &pace) ? SLOW_POLLS_PER_LOOK : POLLS_PER_LOOK) - 1;
    /* Among threads that all communicate, one poll then brings the messages of several. */
    bool looks_first = yields_at_once(self, &pace) && self->gets_core_back;
    uint64_t lanes;
    size_t done;
    for (unsigned polls = !looks_first; (done = scan(awaited, &lanes)) == awaited.count; polls++) {
        if (!(polls & look_mask)) {
            pace_wait(self, awaited, &pace, worked);
            worked = false;
        } else if (weft_poll_once(self, lanes)) {
            worked = true;
            /* A long array is scanned again only after work that cost as much as the scan. */
            for (size_t more = awaited.count / REQUESTS_WORTH_A_POLL;
                 more > 0 && weft_poll_once(self, lanes); more--)
                continue;
        } else {
            spun = true;
            if (!weft_shared.networked) /* a poll of that is pause enough */
                ck_pr_stall();
        }
    }
    weft_habit_end_wait(&self->habit);
    bool was_quick = !pace.timer.began || end_pacing(self, &pace);
    /* In a round trip of the network, other threads could do much. */
    if (spun && !pace.gave_way && (was_quick || !weft_shared.networked))
        self->spin_nanoseconds = weft_clamp(2 * self->spin_nanoseconds, ROUND_TRIP, MOST_SPIN);
    return done;
}

void weft_request_wait(struct weft_request *request)
{
    wait_for((struct awaited){&request, 1});
}

size_t weft_request_wait_any(struct weft_request *const *requests, size_t count)
{
    return wait_for((struct awaited){requests, count});
}

void weft_engine_idle(const struct weft_request *request, size_t round)
{
    enum { YIELDING_ROUNDS = 2000, NAP_STEP_NS = 1000, LONGEST_NAP_STEPS = 1000 };
    weft_engine_poll(request);
    if (round < YIELDING_ROUNDS) {
        sched_yield();
        return;
    }
    long steps = (long)weft_min(round - YIELDING_ROUNDS, LONGEST_NAP_STEPS);
    nanosleep(&(struct timespec){.tv_nsec = steps * NAP_STEP_NS}, nullptr);
}
