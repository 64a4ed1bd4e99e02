/* A port of the network, and sleeping on it: src/transports/net/port.c, weft_network_wait() and the
 * socket of src/transports/alarm.c.
 *
 * Callers submit work to one source, or poll, and never come back. The adapter adds completions, of
 * which one brings the record that the watcher waits for. At most one thread is inside, and it
 * sees what the last one wrote. The watcher returns even if the helper stops between sleeps. A
 * helper that goes on leaves no completion behind, and no work that a tired holder has left.
 *
 * Rules:
 *   push_first: A poster pushes its task before it marks the port.
 *   mark: A thread that insists marks a held port WANTED.
 *   leave_by_swap: The holder cannot leave a port that is marked.
 *   leave_releases: The holder leaves with release order.
 *   posted_releases: A submitter that finds the source posted has released its work.
 *   unpost_first: The holder clears `posted` before the source sends.
 *   poll_if_marked: A sender that is kept by a mark polls too.
 *   poll_after_batch: The holder polls again after a full batch.
 *   call_if_tired: A holder that gives up calls the sleepers.
 *   stay_if_bare: Nobody gives up in a port without queues, which no sleeper would poll.
 *   ring_for_record: A poll that finds a record calls the sleepers, even from one of them.
 *   short_after_arming: The watcher's sleeps are short for a time after it arms the bell.
 *   arm_first: A sleeper arms the port before its last poll.
 *   insist: That poll insists.
 *   event_rings: Whoever takes an event rings the bell.
 *   event_pages: Whoever takes an event pages the helper.
 *   call_if_equipped: Whoever gives a port its queues calls the sleepers.
 *   count_first: An alarm is counted up before its datagram is sent.
 *   drain_first: A sleeper empties its socket before it compares the count.
 */
#define THREADS 4
#define WATCHER 0
#define HELPER 1
#define WORK(caller) (caller - 1) /* the callers are threads 2 and 3 */
#define PROTECTED 3
#define RECORD 4
#define WORDS 4
#include "parts/rules.pml"
#include "parts/memory.pml"
#include "parts/futex.pml"

#define FREE 0
#define HELD 1
#define WANTED 2
#define MOST_ROUNDS 2

#define ALERT 0
#define PAGED 1
#define DOZING 2

byte state, pager = ALERT;
bool inbox, posted, waiting, equipped = true, bell_armed;
bool sounded[2], datagram[2]; /* each sleeper's alarm */

/* The adapter's. A batch is one completion. */
byte completions, unpolled, after_record;
bool port_armed, event;

/* Only for the checks. */
byte submitted[2], sent[2], last_sender;
bool inside, watching, helping, left_to_helper;

/* `ok` is false between uses, which saves states. */
#define LOCALS USES_RULES; byte round; bool ok, polls, found

/* ---- Calling the sleepers ---- */

inline sound(sleeper) {
    if
    :: follows(count_first) -> wake(sounded[sleeper]); datagram[sleeper] = true
    :: else -> datagram[sleeper] = true; wake(sounded[sleeper])
    fi
}

inline call(rings, pages) {
    relaxed(ok = bell_armed && rings; bell_armed = bell_armed && !ok);
    if
    :: ok -> sound(WATCHER)
    :: else
    fi;
    relaxed(ok = pager == DOZING && pages; pager = (helping && pages -> PAGED : pager));
    if
    :: ok -> ok = false; sound(HELPER)
    :: else
    fi
}

/* ---- The port ---- */

#define come_in assert(!(ok && inside)); inside = inside || ok
#define try_enter() fenced(ok = state == FREE; state = (ok -> HELD : state); come_in)

#define try_enter_or_mark() fenced( \
    ok = state == FREE; \
    state = state | HELD | (follows(mark) -> WANTED : 0); \
    come_in)

inline collect_completion() {
    d_step {
        found = equipped && completions > 0;
        completions = completions - found;
        unpolled = unpolled - found;
        ok = found && unpolled == after_record
    }
    if
    :: ok ->
       store_release(RECORD, true);
       call(follows(ring_for_record), follows(ring_for_record))
    :: else
    fi
}

inline run_inbox_and_send() {
    d_step { ok = inbox; inbox = false; waiting = waiting || ok }
    if
    :: ok && follows(unpost_first) -> fenced(posted = false; ok = false)
    :: else
    fi;
    if
    :: d_step {
           waiting -> waiting = false;
           sent[0] = load(WORK(2));
           sent[1] = load(WORK(3));
           assert(load(PROTECTED) == last_sender);
           last_sender = me;
           issue(PROTECTED, me, false)
       }
    :: else
    fi;
    if
    :: ok -> fenced(posted = false; ok = false)
    :: else
    fi
}

/* Leaves `ok` saying whether it did. */
inline try_leave() {
    d_step {
        if
        :: follows(leave_releases) -> flush(me)
        :: else
        fi;
        ok = state == HELD || !follows(leave_by_swap);
        state = (ok -> FREE : state);
        inside = !ok
    }
}

inline serve() {
    do
    :: round < MOST_ROUNDS || !equipped && follows(stay_if_bare) ->
       if
       :: polls -> collect_completion()
       :: else
       fi;
       run_inbox_and_send();
       if
       :: found && follows(poll_after_batch)
       :: else -> try_leave()
       fi;
       if
       :: ok -> break
       :: else ->
          fenced(state = HELD; round++; found = false; polls = polls || follows(poll_if_marked))
       fi
    :: else ->
       fenced(state = FREE; inside = false; left_to_helper = !helping);
       call(follows(call_if_tired), follows(call_if_tired));
       break
    od;
    round = 0; found = false; polls = false; ok = false
}

inline poll() {
    try_enter();
    if
    :: ok -> ok = false; polls = true; serve()
    :: else
    fi
}

inline insist_on_poll() {
    try_enter_or_mark();
    if
    :: ok -> fenced(state = HELD; ok = false; polls = true); serve()
    :: else
    fi
}

inline submit() {
    d_step { submitted[me - 2]++; issue(WORK(me), submitted[me - 2], true) }
    /* A failed try is only a load. */
    if
    :: d_step {
           state == FREE -> flush(me); state = HELD;
           assert(!inside); inside = true;
           waiting = true
       }
       serve()
    :: state != FREE ->
       if
       :: follows(posted_releases) -> fenced(ok = posted; posted = true)
       :: else -> relaxed(ok = posted; posted = true)
       fi;
       if
       :: ok -> ok = false
       :: else ->
          fenced(inbox = inbox || follows(push_first));
          insist_on_poll();
          if
          :: !follows(push_first) -> fenced(inbox = true)
          :: else
          fi
       fi
    fi
}

/* ---- Sleeping ---- */

/* As in ppoll(), an event that the other sleeper takes first may go unnoticed. */
inline network_wait(is_short) {
    if
    :: equipped ->
       port_armed = port_armed || follows(arm_first);
       if
       :: follows(insist) -> insist_on_poll()
       :: else -> poll()
       fi;
       if
       :: !follows(arm_first) -> port_armed = true
       :: else
       fi
    :: else
    fi;
    if
    :: follows(drain_first) -> datagram[me] = false; ok = sounded[me]
    :: else -> ok = sounded[me]; datagram[me] = false
    fi;
    if
    :: ok -> ok = false
    :: else ->
end:   if
       :: event -> event = false; call(follows(event_rings), follows(event_pages))
       :: datagram[me] && !event
       :: d_step { is_short && !datagram[me] && !event -> flush_all(); is_short = false }
       fi
    fi
}

proctype watcher() {
    LOCALS;
    byte me = WATCHER;
    bool settling;
    do
    :: note(sounded[me]);
       fenced(
           settling = (settling || !bell_armed) && follows(short_after_arming);
           bell_armed = true);
       if
       :: load(RECORD) -> break
       :: else
       fi;
       network_wait(settling)
    od;
    skip;
    fenced(bell_armed = false; watching = false; settling = false)
}

/* Its ticks only put off dozing, and are left out. pager.pml has them. */
proctype helper(bool stops) {
    LOCALS;
    byte me = HELPER;
    bool is_short = false;
    do
    :: note(sounded[me]);
       pager = ALERT;
       if
       :: d_step { pager == ALERT -> pager = DOZING }
          network_wait(is_short);
          if
          :: stops -> break
          :: else
          fi
       :: pager != ALERT
       fi
    od
}

proctype caller(byte me; byte submissions) {
    LOCALS;
    if
    :: submissions == 0 -> poll()
    :: else ->
       do
       :: submitted[me - 2] < submissions -> submit()
       :: else -> break
       od
    fi
}

proctype equipper() {
    LOCALS;
    byte me = 2;
    fenced(equipped = true);
    call(follows(call_if_equipped), follows(call_if_equipped))
}

proctype adapter() {
end:
    do
    :: d_step {
           equipped && completions < unpolled ->
           completions++;
           event = event || port_armed;
           port_armed = false
       }
    od
}

#define with_watcher(count) watching = true; unpolled = count; run watcher()
#define with_helper(stops) helping = !stops; run helper(stops)

init {
    atomic {
        if
        :: with_watcher(1); equipped = false; run equipper()
        :: with_watcher(2); run caller(2, 0)
        :: with_watcher(1); run caller(2, 1)
        :: with_helper(false); run caller(2, 1); run caller(3, 2)
        :: with_helper(false); run caller(2, 1); run caller(3, 2); equipped = false
        :: with_watcher(1); with_helper(true)
        :: with_watcher(2); with_helper(false); after_record = 1
#ifdef FULL
        :: with_watcher(2); run caller(2, 1)
        :: with_watcher(2); with_helper(true)
        :: with_watcher(1); with_helper(false); run caller(2, 1)
#endif
        fi;
        run adapter()
    }
    timeout;
    assert(!watching && unpolled == 0);
    assert(sent[0] == submitted[0] && sent[1] == submitted[1] || left_to_helper)
}
