/* The completion queue: weft_request_finish() in src/progress/request.h, and weft_sleep_on() and
 * weft_request_wake_sleeper() in sleep.c. The watcher's part is in sleep.pml.
 *
 * A thread waits for any of two requests, until it has had both. It uses the first again as soon as
 * that is done, while its completer may still be running. The waiter must see each outcome and
 * return. No request is pushed twice, nor on the queue of a thread that has stopped sleeping.
 *
 * Rules:
 *   done_releases: DONE is stored with release order.
 *   done_first: A completer stores DONE before it reads `sleeper`.
 *   take_subscription: A completer takes the subscription by an exchange.
 *   push_first: A completer pushes before it sounds the alarm.
 *   look_at_requests: At first, a sleeper looks at the requests themselves.
 *   short_first_sleep: Meanwhile its sleeps are short.
 *   clock_first: It reads the clock before its last look at them.
 *   unsubscribe: A sleeper takes back its subscriptions.
 *   await_pushes: A sleeper does not return while a completer has yet to push.
 */
#define THREADS 4
#define DONE(request) (1 + request)
#define OUTCOME(request) (3 + request)
#define WORDS 4
#include "parts/rules.pml"
#include "parts/memory.pml"
#include "parts/futex.pml"

bool sleeper[2], queued[2], alarm;
bool sleeping; /* for the checks */

proctype completer(byte me; byte request) {
    USES_RULES;
    bool ok;
    store(OUTCOME(request), me);
    if
    :: follows(done_first) ->
       d_step { issue(DONE(request), true, follows(done_releases)) }
       ok = sleeper[request]
    :: else -> ok = sleeper[request]; store_release(DONE(request), true)
    fi;
    if
    :: ok && follows(take_subscription) -> fenced(ok = sleeper[request]; sleeper[request] = false)
    :: ok && !follows(take_subscription) -> fenced(sleeper[request] = false)
    :: else
    fi;
    if
    :: ok ->
       if
       :: !follows(push_first) -> wake(alarm)
       :: else
       fi;
       fenced(assert(sleeping && !queued[request]); queued[request] = true);
       if
       :: follows(push_first) -> wake(alarm)
       :: else
       fi
    :: else
    fi
}

#define is_done(request) (awaited[request] && load(DONE(request)))

inline is_over() {
    if
    :: unsure && follows(look_at_requests) ->
       if
       :: follows(clock_first) -> read_clock(unsure)
       :: else
       fi;
       ok = is_done(0);
       ok = ok || is_done(1);
       if
       :: !follows(clock_first) -> read_clock(unsure)
       :: else
       fi
    :: else -> unsure = 0; ok = false
    fi;
    ok = ok || queued[0] || queued[1]
}

#define subscribe(request) fenced( \
    owed = owed + (awaited[request] && !sleeper[request]); \
    sleeper[request] = sleeper[request] || awaited[request])
#define take_back(request) fenced(owed = owed - sleeper[request]; sleeper[request] = false)

inline sleep_on() {
    sleeping = true;
    subscribe(0);
    subscribe(1);
    unsure = RUNNING;
    do
    :: note(alarm);
       is_over();
       if
       :: ok -> break
       :: else -> futex_wait(alarm, unsure && follows(short_first_sleep), time_out(unsure))
       fi
    od;
    if
    :: follows(unsubscribe) -> take_back(0); take_back(1)
    :: else -> owed = owed - sleeper[0] - sleeper[1]
    fi;
    do
    :: owed > 0 && follows(await_pushes) ->
       d_step {
           queued[0] || queued[1] ->
           owed = owed - queued[0] - queued[1]; queued[0] = false; queued[1] = false
       }
    :: else -> break
    od;
    skip;
    d_step { sleeping = false; owed = 0; unsure = 0 }
}

active proctype waiter() {
    USES_RULES;
    byte me = 0, owed, unsure;
    byte awaited[2]; /* the thread that is to complete it */
    bool ok;
    atomic { awaited[0] = 1; awaited[1] = 2; run completer(1, 0); run completer(2, 1) }
    do
    :: is_done(0) ->
       assert(load(OUTCOME(0)) == awaited[0]);
       if
       :: awaited[0] == 1 -> store(DONE(0), false); fenced(awaited[0] = 3); run completer(3, 0)
       :: else -> awaited[0] = 0
       fi
    :: is_done(1) -> assert(load(OUTCOME(1)) == awaited[1]); awaited[1] = 0
    :: !awaited[0] && !awaited[1] -> break
    :: else -> sleep_on()
    od
}
