/* Lane ownership, revocation and the inbox: src/progress/guard.h and guard.c.
 *
 * Threads do work inside one guard, or post it. At most one is inside, and it sees what the last
 * one wrote. No work passes a posted item whose call has returned, and all work gets done.
 * A holder may earn ownership whenever it leaves, which covers every value of `patience`.
 *
 * Rules:
 *   flag_first: An owner sets `busy` before it reads the state.
 *   owner_checks_inbox: An owner's quick entry needs an empty inbox.
 *   leave_releases: An owner clears `busy` with release order.
 *   give_way: An owner that leaves reads the state again, and gives way to a revoker.
 *   membarrier: A revoker issues a membarrier before it reads `busy`.
 *   respect_busy: A revoker that finds `busy` set keeps out.
 *   only_owner_takes: Only its owner takes a guard that another thread is revoking.
 *   count_grants: The state tells one grant of ownership from the next.
 *   disown_by_swap: Disowning fails if the state has changed.
 *   drain_on_entry: Every entry drains the inbox first.
 *   nudge: A poster tries to enter after its push.
 *   look_after_leaving: A holder gives up the state before it looks at the inbox.
 *   defer: A holder that stops draining calls the pollers.
 */
#define THREADS 3
#define BUSY(thread) (1 + thread)
#define PROTECTED 4
#define WORDS 4
#include "parts/rules.pml"
#include "parts/memory.pml"

#define FREE 0
#define HELD 1
#define OWNED 2
#define REVOKING 3
#define MOST_DRAINS 1

#define kind(s) ((s) & 3)
#define mark(thread) ((thread) << 2 | OWNED)
#define names(s) (((s) & 15 | 1) == (mark(me) | 1))
#define is_mine ((state & 15) == mark(me))

byte state = mark(0), owner, grants;
byte inbox; /* a bit for each thread with an item there */
bool deferred;

/* For the checks. */
byte inside, running;
bool overdue;         /* an item is in the inbox, and its call has returned */
bool behind[THREADS]; /* one that was overdue when this thread's call began is still there */
bit written;

inline change(from, to) {
    fenced(ok = state == from; state = (ok -> to : state))
}

inline hold() {
    do
    :: seen = state;
       if
       :: kind(seen) == HELD -> ok = false; break
       :: kind(seen) == REVOKING ->
          if
          :: names(seen) || !follows(only_owner_takes) -> change(seen, HELD)
          :: else -> ok = false
          fi;
          break
       :: seen == FREE || kind(seen) == OWNED && names(seen) ->
          change(seen, HELD);
          if
          :: ok -> break
          :: else
          fi
       :: else ->
          change(seen, (seen | REVOKING));
          if
          :: ok -> revoke_from_owner(); break
          :: else
          fi
       fi
    od;
    seen = 0
}

inline revoke_from_owner() {
    victim = owner;
    if
    :: follows(membarrier) -> d_step { flush_all() }
    :: else
    fi;
    d_step { ok = !load(BUSY(victim)) || !follows(respect_busy); victim = 0 }
    if
    :: ok -> change((seen | REVOKING), HELD)
    :: else
    fi
}

inline drain() {
    d_step {
        assert(!inside);
        inbox = 0; overdue = false; behind[0] = false; behind[1] = false; behind[2] = false
    }
}

inline release() {
    do
    :: if
       :: !follows(look_after_leaving) -> ok = inbox != 0
       :: else
       fi;
       if
       :: fenced(state = FREE)
       :: may_own ->
          fenced(owner = me; grants = grants + follows(count_grants);
                 state = grants << 4 | mark(me))
       fi;
       if
       :: follows(look_after_leaving) -> ok = inbox != 0
       :: else
       fi;
       if
       :: !ok -> break
       :: ok && drains == MOST_DRAINS -> deferred = deferred || follows(defer); break
       :: else
       fi;
       hold();
       if
       :: ok -> drain(); drains++
       :: else -> break
       fi
    od;
    drains = 0
}

inline leave_as_owner() {
    d_step { issue(BUSY(me), false, follows(leave_releases)) }
    seen = state;
    if
    :: follows(give_way) && kind(seen) == REVOKING && names(seen) ->
       change(seen, HELD);
       seen = 0;
       if
       :: ok -> release()
       :: else
       fi
    :: else -> seen = 0
    fi
}

inline work() {
    d_step { inside++; assert(inside == 1 && load(PROTECTED) == written && !behind[me]) }
    d_step { written = !written; issue(PROTECTED, written, false); inside-- }
}

/* The shape of weft_outlet_submit(), and of every other caller. */
inline submit() {
    behind[me] = overdue;
    if
    :: may_own -> try_as_owner()
    :: else /* nobody will read its flag */
    fi;
    if
    :: !as_owner -> enter_or_post()
    :: else
    fi
}

inline try_as_owner() {
    if
    :: follows(flag_first) -> store(BUSY(me), true); as_owner = is_mine
    :: else -> as_owner = is_mine; store(BUSY(me), true)
    fi;
    if
    :: as_owner && follows(owner_checks_inbox) -> as_owner = !inbox
    :: else
    fi;
    if
    :: as_owner -> work()
    :: else
    fi;
    leave_as_owner()
}

inline enter_or_post() {
    hold();
    if
    :: ok ->
       if
       :: follows(drain_on_entry) -> drain()
       :: else
       fi;
       work();
       release()
    :: else ->
       fenced(inbox = inbox | 1 << me; behind[me] = false);
       if
       :: follows(nudge) -> hold()
       :: else
       fi;
       if
       :: ok -> drain(); release()
       :: else
       fi;
       overdue = overdue || inbox & 1 << me
    fi
}

inline disown() {
    seen = state;
    if
    :: (seen & 15) == mark(me) && follows(disown_by_swap) -> change(seen, FREE)
    :: (seen & 15) == mark(me) && !follows(disown_by_swap) -> fenced(state = FREE)
    :: else
    fi
}

proctype thread(byte me; byte calls; bool may_own) {
    USES_RULES;
    byte seen, victim, drains;
    bool ok, as_owner;
    do
    :: calls > 0 -> calls--; submit(); ok = false
    :: else -> break
    od;
    if
    :: me == 0 -> disown()
    :: skip
    fi;
    d_step { running--; seen = 0; ok = false }
}

/* Enters if it can, and posts nothing. */
proctype poller(byte me) {
    USES_RULES;
    byte seen, victim, drains;
    bool ok, may_own;
    hold();
    if
    :: ok -> drain(); work(); release()
    :: else
    fi;
    d_step { running--; ok = false }
}

init {
    atomic {
        if
        :: run thread(0, 2, true); run thread(1, 2, true); running = 2
        :: run thread(0, 1, true); run thread(1, 1, false); run thread(2, 1, false); running = 3
        :: run thread(0, 2, true); run poller(1); run poller(2); running = 3
#ifdef FULL
        :: run thread(0, 2, true); run thread(1, 1, false); run thread(2, 1, false); running = 3
        :: run thread(0, 1, true); run thread(1, 1, true); run thread(2, 1, false); running = 3
#endif
        fi
    }
    running == 0;
    assert((!inbox || deferred) && (kind(state) == FREE || kind(state) == OWNED))
}
