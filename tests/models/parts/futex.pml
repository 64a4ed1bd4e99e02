/* Sleeping, and the one assumption about time: when a short period has passed, so have the stores
 * that were buffered. A long sleep never times out, so to need that is a deadlock.
 *
 * A futex word is only counted up and compared, so here it is a bit: changed since it was noted. */
#define note(futex) futex = false
#define wake(futex) fenced(futex = true)

/* The last argument is what to do, inside a d_step, on a time-out. */
#define futex_wait(futex, is_short, ...) \
    if \
    :: futex \
    :: d_step { !futex && is_short -> flush_all(); __VA_ARGS__ } \
    fi

/* A deadline is zero once its thread has seen that it has passed. */
#define RUNNING 1
#define PASSED 2
#define time_out(deadline) deadline = (deadline -> PASSED : 0)

inline read_clock(deadline) {
    if
    :: deadline == RUNNING
    :: d_step { deadline == RUNNING -> flush_all(); deadline = 0 }
    :: else -> deadline = 0
    fi
}
