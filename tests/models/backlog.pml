/* Sleeping on a full link: `starved` in src/transports/shm/ring.c, the backlog in
 * src/progress/outlet.c, and the watcher of sleep.c, reduced to one lane.
 *
 * The watcher waits for a send at the end of a backlog, while the reader gives blocks back. Another
 * thread starts sends on the lane, to the same process or another, and so keeps the watcher out or
 * takes the room itself. The backlog must empty, and here the long sleep never times out.
 *
 * Rules:
 *   ring_if_starved: A reader that gives back a block rings for a writer that is starved.
 *   announce_if_starved_again: A thread that fills the link again announces the lane.
 *   nap_if_kept_out: The watcher only naps if it could not enter, even if the guard is free by now.
 */
#define THREADS 4
#define WATCHER 0
#define OTHER 1
#define READER 2
#define SWEEPER 3
#define BLOCKS_LEFT 1
#define STARVED 2
#define WORDS 2
#include "parts/rules.pml"
#include "parts/memory.pml"
#include "parts/futex.pml"

#define handle(lane, item) skip
#include "parts/lanes.pml"

#define CAPACITY 2
#define BLOCKS 6

byte written = CAPACITY;
bool armed, chimes;

inline ring() {
    relaxed(rings = armed; armed = false);
    if
    :: rings -> wake(chimes)
    :: else
    fi
}

/* Each record takes a block, and so a call of weft_shm_refill(). */
inline send_backlog() {
    do
    :: written < BLOCKS ->
       starved = written - load(BLOCKS_LEFT) == CAPACITY;
       d_step {
           if
           :: load(STARVED) != starved -> issue(STARVED, starved, false)
           :: else
           fi
       }
       if
       :: starved -> break
       :: else -> written++; any = true
       fi
    :: else -> break
    od
}

proctype watcher() {
    USES_RULES;
    byte me = WATCHER, settling;
    bool starved, any, kept_out;
    do
    :: note(chimes);
       fenced(any = !armed; armed = true);
       if
       :: any -> settling = RUNNING; any = false
       :: else -> read_clock(settling)
       fi;
       if
       :: enter(0); send_backlog(); leave(0); kept_out = false
       :: held[0] -> kept_out = true
       fi;
       if
       :: written == BLOCKS -> break
       :: written < BLOCKS && any -> fenced(armed = false) /* it leaves, and comes back */
       :: else ->
          kept_out = (follows(nap_if_kept_out) -> kept_out : held[0]);
          futex_wait(chimes, (kept_out || settling), time_out(settling))
       fi
    od
}

proctype other() {
    USES_RULES;
    byte me = OTHER, calls;
    bool starved, any, rings;
    for (calls : 1 .. 2) {
        enter(0);
        if
        :: send_backlog()
        :: skip
        fi;
        if
        :: any && written == BLOCKS -> wake(chimes) /* by the completion queue */
        :: any && written < BLOCKS && follows(announce_if_starved_again) -> ring()
        :: else
        fi;
        d_step { leave(0); any = false; starved = false }
    }
}

proctype reader() {
    USES_RULES;
    byte me = READER, left;
    bool rings;
end:
    do
    :: d_step { left < written -> left++; issue(BLOCKS_LEFT, left, true) }
       if
       :: load(STARVED) && follows(ring_if_starved) -> ring()
       :: else
       fi
    od
}

init {
    atomic { memory[STARVED] = true; run watcher(); run other(); run reader() }
}
