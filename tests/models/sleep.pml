/* Sleep and wake: src/progress/sleep.c and the bell of src/transports/bell.h.
 *
 * Threads sleep, each until a record from another process completes its request. A visitor
 * passes through the lane, and may serve it. One stray strike of the bell stands for every early
 * return from a sleep. Every sleeper must return, and here the long sleep never times out.
 *
 * Rules:
 *   ring: Whoever gives a lane work rings the bell afterwards.
 *   chimes_first: The watcher reads `chimes` before it arms the bell and looks for work.
 *   arm_first: The watcher arms the bell before it looks for work.
 *   short_after_arming: The watcher's first sleep after arming is short.
 *   short_by_the_clock: Its sleeps stay short until that time has passed, however early they end.
 *   nap_if_attended: The watcher only naps while it leaves a lane to another thread.
 *   nap_if_unfinished: The watcher only naps while there is work that it could not get at.
 *   watcher_checks_queue: The watcher looks at its completion queue before each sleep.
 *   strike_for_watcher: A completer wakes the watcher by the bell, and not by its alarm.
 *   alarm_first: A sleeper reads its alarm before it looks for a reason to stay awake.
 *   asleep_first: A sleeper sets `asleep` before it tries to become the watcher.
 *   find_watcher: A sleeper that leaves and finds no watcher wakes another.
 */
#define THREADS 4
#define PEER 2
#define VISITOR 3
#define RECORD(request) (1 + request)
#define DONE(request) (3 + request)
#define WORDS 4
#include "parts/rules.pml"
#include "parts/memory.pml"
#include "parts/futex.pml"

#define NOBODY 2

bool armed, chimes;
byte watcher = NOBODY;
bool alarm[2], asleep[2], subscribed[2], queued[2]; /* thread n waits for request n */
bool consumed[2], visited, heartbeat;

#define is_ready(request) (load(RECORD(request)) && !consumed[request])

inline finish(request) {
    store_release(DONE(request), true);
    fenced(ok = subscribed[request]; subscribed[request] = false);
    if
    :: ok ->
       fenced(queued[request] = true);
       if
       :: request == me
       :: else ->
          ok = watcher == request && follows(strike_for_watcher);
          if
          :: ok -> wake(chimes)
          :: else -> wake(alarm[request])
          fi
       fi
    :: else
    fi
}

/* Serves one record, and leaves `ok` saying whether there was one. */
inline poll() {
    d_step {
        found = (is_ready(0) -> 0 : (is_ready(1) -> 1 : NOBODY));
        found = (visited && me != VISITOR -> NOBODY : found);
        if
        :: found != NOBODY -> consumed[found] = true
        :: else
        fi
    }
    if
    :: found != NOBODY -> finish(found); ok = true
    :: else -> ok = false
    fi;
    found = 0
}

inline is_over() {
    if
    :: unsure -> read_clock(unsure); ok = load(DONE(me))
    :: else -> ok = false
    fi;
    if
    :: !ok -> ok = queued[me]
    :: else
    fi
}

inline arm() {
    fenced(newly_armed = armed != lanes; armed = lanes);
    if
    :: !follows(short_after_arming)
    :: follows(short_after_arming) && (newly_armed || !follows(short_by_the_clock)) ->
       settling = (newly_armed -> RUNNING : 0); newly_armed = false
    :: else -> read_clock(settling)
    fi
}

inline watch() {
    do
    :: if
       :: follows(chimes_first) -> note(chimes)
       :: else
       fi;
       d_step { lanes = !heartbeat; heartbeat = false }
       if
       :: follows(arm_first) -> arm()
       :: else
       fi;
       if
       :: lanes -> poll()
       :: else -> ok = false
       fi;
       if
       :: !ok && follows(watcher_checks_queue) -> is_over()
       :: else
       fi;
       if
       :: ok -> break
       :: else
       fi;
       ok = !lanes && follows(nap_if_attended) ||
            (is_ready(0) || is_ready(1)) && follows(nap_if_unfinished);
       if
       :: !follows(arm_first) -> arm(); settling = 0
       :: !follows(chimes_first) -> note(chimes)
       :: else
       fi;
       futex_wait(chimes, (ok || settling || unsure), time_out(unsure); time_out(settling))
    od;
    skip;
    fenced(armed = false; settling = 0; lanes = false)
}

inline doze() {
    if
    :: follows(asleep_first) -> fenced(asleep[me] = true)
    :: else
    fi;
    do
    :: if
       :: follows(alarm_first) -> note(alarm[me])
       :: else
       fi;
       is_over();
       if
       :: ok -> break
       :: else
       fi;
       fenced(ok = watcher == NOBODY; watcher = (ok -> me : watcher));
       if
       :: ok -> watch(); fenced(watcher = NOBODY); break
       :: else
       fi;
       if
       :: !follows(asleep_first) -> fenced(asleep[me] = true)
       :: !follows(alarm_first) -> note(alarm[me])
       :: else
       fi;
       futex_wait(alarm[me], unsure, time_out(unsure))
    od;
    skip;
    fenced(asleep[me] = false; unsure = 0; ok = false);
    if
    :: watcher == NOBODY && follows(find_watcher) ->
       if
       :: asleep[1 - me] -> wake(alarm[1 - me])
       :: else
       fi
    :: else
    fi
}

proctype sleeper(byte me) {
    USES_RULES;
    byte unsure, settling, found;
    bool ok, lanes, newly_armed;
    do
    :: load(DONE(me)) -> break
    :: else ->
       fenced(subscribed[me] = true; unsure = RUNNING);
       doze();
       fenced(ok = subscribed[me]; subscribed[me] = false);
       d_step { ok || queued[me] -> queued[me] = false; ok = false }
    od
}

proctype peer(byte records) {
    USES_RULES;
    byte me = PEER;
    bool ok;
    do
    :: records > 0 ->
       records--;
       store_release(RECORD(records), true);
       relaxed(ok = armed && follows(ring); armed = armed && !ok);
       if
       :: ok -> wake(chimes)
       :: else
       fi
    :: else -> break
    od
}

proctype visitor() {
    USES_RULES;
    byte me = VISITOR, found;
    bool ok;
    visited = true;
    if
    :: heartbeat = true; poll()
    :: skip
    fi;
    d_step { visited = false; ok = false }
}

proctype stray() {
    chimes = true
}

init {
    atomic {
        run sleeper(0);
        if
        :: run peer(1); run visitor(); run stray()
        :: run peer(2); run sleeper(1); run stray()
#ifdef FULL
           ; run visitor()
#endif
        fi
    }
}
