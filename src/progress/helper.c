/* The one thread of cooperative progress. It answers the process's pager (see bell.h), and serves
 * the lanes that no other thread attends to.
 *
 * It may well share a core with a thread that computes, so it does as little as it can. After an
 * urgent page, a thread of the caller's is waiting: the helper only matches, and leaves the copying
 * to that thread. An urgent page that finds nothing to do stops it listening for a tick. */
#include "progress/poll.h"
#include "progress/rest.h"
#include "progress/threads.h"

#include <sched.h>

enum { IDLE_TICKS_BEFORE_DOZING = 8 };

constexpr int64_t TICK = 2 * WEFT_MILLISECOND;
constexpr int64_t MOVE_INTERVAL = 10 * WEFT_MILLISECOND;
constexpr int64_t FOR_EVER = 86400 * WEFT_SECOND;

/* The kernel's struct sched_attr, for which older C libraries have no declaration. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

/* From Linux 6.12, a thread with a short time slice runs as soon as it wakes. */
static void ask_for_short_slices(void)
{
    struct scheduling scheduling;
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) != 0 ||
        scheduling.policy != SCHED_OTHER)
        return;
    scheduling.runtime = 100 * WEFT_MICROSECOND;
    syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

/* With no CPU idle, the kernel wakes a thread where it last ran. That had better be beside the
 * thread that waits than beside the one that computes. */
static void move_to_waiting_cpu(struct weft_pager *pager)
{
    static int64_t moved;
    int cpu = atomic_exchange_explicit(&pager->waiting_cpu, 0, memory_order_relaxed) - 1;
    cpu_set_t allowed, there;
    if (cpu < 0 || cpu == sched_getcpu() || weft_nanoseconds() - moved < MOVE_INTERVAL)
        return;
    moved = weft_nanoseconds();
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || !CPU_ISSET(cpu, &allowed))
        return;
    CPU_ZERO(&there);
    CPU_SET(cpu, &there);
    sched_setaffinity(0, sizeof there, &there);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static bool serve(struct weft_endpoint *self, bool urgent)
{
    uint64_t attended = weft_poll_attended(self);
    uint64_t lanes = urgent ? WEFT_ALL_LANES : ~attended;
    self->leaves_fetches = urgent;
    bool any = false;
    while (!weft_progress_threads_stopping() && weft_poll_lanes(self, lanes)) {
        any = true;
        lanes &= ~weft_poll_attended(self);
    }
    /* The waiter may have done the copying, and be waiting for what follows it. */
    self->leaves_fetches = false;
    any = any || (urgent && weft_poll_lanes(self, ~attended));
    weft_guards_disown(self);
    return any;
}

void weft_helper_run(void)
{
    struct weft_endpoint *self = weft_self();
    struct weft_pager *pager = weft_shared.doorway.pager;
    weft_habit_stay_away(&self->habit);
    ask_for_short_slices();
    bool listening = false, found_work = false;
    /* Relaxed, as in weft_pager_call(). */
    for (int idle_ticks = IDLE_TICKS_BEFORE_DOZING;; idle_ticks++) {
        uint32_t pages = weft_alarm_count(&pager->pages);
        if (weft_progress_threads_stopping())
            break;
        bool urgent = listening && !atomic_load_explicit(&pager->listening, memory_order_relaxed);
        uint32_t state =
            atomic_exchange_explicit(&pager->state, WEFT_HELPER_ALERT, memory_order_relaxed);
        bool worked = (state == WEFT_HELPER_WANTED || idle_ticks < IDLE_TICKS_BEFORE_DOZING) &&
                      serve(self, urgent);
        if (urgent)
            move_to_waiting_cpu(pager);
        listening = worked || !urgent;
        atomic_store_explicit(&pager->listening, listening, memory_order_relaxed);
        if (worked || state == WEFT_HELPER_WANTED)
            idle_ticks = 0;

        state = WEFT_HELPER_ALERT;
        bool dozes =
            idle_ticks >= IDLE_TICKS_BEFORE_DOZING &&
            atomic_compare_exchange_strong_explicit(&pager->state, &state, WEFT_HELPER_DOZING,
                                                    memory_order_relaxed, memory_order_relaxed);
        /* While it is the one that moves a transfer along, it follows every completion. */
        enum weft_interest interest = dozes || worked || found_work ? WEFT_WAKE_FOR_ANYTHING
                                      : listening                   ? WEFT_WAKE_IF_URGENT
                                                                    : WEFT_WAKE_FOR_NOTHING;
        found_work = weft_rest(&pager->pages, pages, dozes ? FOR_EVER : TICK, interest);
    }
}
