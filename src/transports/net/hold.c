/* The protocol is in hold.h. A link is pushed on its lane's stack, and then the lane is marked; a
 * releaser clears the mark, and then takes the stack. The timer's `due` is read after the mark, and
 * written before a release. All of that is sequentially consistent. */
#include "transports/net/hold.h"

#include "transports/net/port.h"
#include "util/fatal.h"

#include <errno.h>
#include <sys/timerfd.h>

constexpr int64_t CLOSE_BEHIND = 20 * WEFT_MICROSECOND;
constexpr int64_t LONGEST_HOLD = 100 * WEFT_MICROSECOND;

thread_local uint64_t weft_lanes_held_here;

/* Its address tells the thread, and its value the burst. */
static thread_local uintptr_t releases;

static enum weft_holding holding;
static int timer = -1;

static struct {
    alignas(2 * WEFT_CACHE_LINE) _Atomic uint64_t lanes;
    _Atomic int64_t due;
    struct {
        alignas(2 * WEFT_CACHE_LINE) ck_stack_t links;
    } of_lane[WEFT_LANES];
} held;

void weft_holds_start(enum weft_holding wanted)
{
    holding = wanted;
    if (holding == WEFT_HOLD_FOR_HELPER &&
        (timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) < 0)
        weft_fatal("cannot make a timer: %s", strerror(errno));
}

void weft_holds_stop(void)
{
    if (timer >= 0)
        close(timer);
}

static void release_lanes(uint64_t lanes)
{
    lanes &= atomic_load(&held.lanes);
    if (!lanes)
        return;
    atomic_fetch_and(&held.lanes, ~lanes);
    weft_for_each_bit(lane, lanes) {
        for (ck_stack_entry_t *entry = weft_stack_take(&held.of_lane[lane].links), *next; entry;
             entry = next) {
            next = entry->next;
            struct weft_hold *hold = weft_container_of(entry, struct weft_hold, entry);
            atomic_exchange_explicit(&hold->held, false, memory_order_acq_rel);
            weft_source_submit(hold->source);
        }
    }
}

void weft_holds_release(uint64_t lanes)
{
    lanes |= weft_lanes_held_here;
    weft_lanes_held_here = 0;
    releases++;
    release_lanes(lanes);
}

/* While threads keep holding, they put the timer off and release what it was set for themselves. So
 * it wakes the helper only once they stop. */
static void keep_timer_ahead(void)
{
    int64_t now = weft_nanoseconds(), due = atomic_load(&held.due);
    if (due - now > LONGEST_HOLD / 4 ||
        !atomic_compare_exchange_strong(&held.due, &due, now + LONGEST_HOLD))
        return;
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = LONGEST_HOLD}, nullptr);
    if (due)
        release_lanes(UINT64_MAX);
}

static uintptr_t this_burst(void)
{
    return (uintptr_t)&releases + releases;
}

bool weft_hold_try(struct weft_hold *hold, int lane)
{
    /* Relaxed: the exchange decides. */
    if (!atomic_load_explicit(&hold->held, memory_order_relaxed) &&
        (hold->burst != this_burst() || weft_nanoseconds() - hold->time > CLOSE_BEHIND))
        return false;
    uint64_t bit = UINT64_C(1) << lane;
    weft_lanes_held_here |= bit;
    if (atomic_exchange_explicit(&hold->held, true, memory_order_acq_rel))
        return true;
    weft_stack_push(&held.of_lane[lane].links, &hold->entry);
    atomic_fetch_or(&held.lanes, bit);
    if (holding == WEFT_HOLD_FOR_HELPER)
        keep_timer_ahead();
    return true;
}

void weft_hold_begin_burst(struct weft_hold *hold)
{
    if (holding == WEFT_HOLD_NOTHING)
        return;
    hold->burst = this_burst();
    hold->time = weft_nanoseconds();
}

int weft_holds_timer(void)
{
    return timer;
}

void weft_holds_expire(void)
{
    uint64_t expirations;
    if (read(timer, &expirations, sizeof expirations) < 0)
        return; /* the other sleeper has seen it, or a writer has put it off */
    atomic_store(&held.due, 0);
    release_lanes(UINT64_MAX);
}
