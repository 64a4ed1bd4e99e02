/* A thread of dedicated progress. It polls its share of the lanes, except those that a thread of
 * the program is serving, which delivers its own messages faster than two could together. */
#include "progress/poll.h"
#include "progress/threads.h"
#include "progress/transfer.h"

#include <sched.h>

enum { POLLS_PER_ROUND = 64 };

constexpr int64_t ATTENDANCE_PERIOD = 20 * WEFT_MICROSECOND;

void weft_poller_run(unsigned index, unsigned count)
{
    struct weft_endpoint *self = weft_self();
    weft_habit_begin_wait(&self->habit);
    uint64_t share = 0, lanes = 0;
    for (unsigned lane = index; lane < WEFT_LANES; lane += count)
        share |= weft_lane_bit(lane);

    for (int64_t checked = 0; !weft_progress_threads_stopping();) {
        int64_t now = weft_nanoseconds();
        if (now - checked > ATTENDANCE_PERIOD) {
            lanes = share & ~weft_poll_attended(self);
            checked = now;
        }
        bool worked = weft_transfer_assist();
        for (int poll = 0; poll < POLLS_PER_ROUND && !worked; poll++) {
            worked = weft_poll_lanes(self, lanes);
            ck_pr_stall();
        }
        if (!worked) {
            weft_guards_disown(self);
            sched_yield();
        }
    }
}
