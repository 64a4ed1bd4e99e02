/* The pager of src/transports/bell.h, and the loop of src/progress/helper.c.
 *
 * Two callers each leave work and page the helper, urgently or not, and nobody else does the work.
 * The lane may look attended once, by a heartbeat from before the work came. The helper must do all
 * the work, go back to dozing, and then end when it is told to. A doze never times out.
 *
 * Rules:
 *   page_after_work: A caller leaves its work before it pages.
 *   wake_dozer: A caller that finds the helper dozing wakes it.
 *   pages_first: The helper reads `pages` before all else that may keep it awake.
 *   stay_alert: The helper looks in for several ticks after a page.
 *   doze_by_swap: The helper dozes only if no page has come since it looked.
 *   stop_before_wake: `stopping` is set before the helper is woken.
 */
#define THREADS 3
#define HELPER 2
#define WORK(caller) (1 + caller)
#define STOPPING 3
#define WORDS 3
#include "parts/rules.pml"
#include "parts/memory.pml"
#include "parts/futex.pml"

#define ALERT 0
#define WANTED 1
#define DOZING 2
#define IDLE_TICKS (follows(stay_alert) -> 8 : 0)

byte state = ALERT;
bool pages, listening, heartbeat, served[2];

proctype caller(byte me) {
    USES_RULES;
    bool wakes;
    if
    :: follows(page_after_work) -> store_release(WORK(me), true)
    :: else
    fi;
    if
    :: state != WANTED -> relaxed(wakes = state == DOZING && follows(wake_dozer); state = WANTED)
    :: else
    fi;
    if
    :: listening -> relaxed(wakes = wakes || listening; listening = false)
    :: skip
    fi;
    if
    :: wakes -> wake(pages)
    :: else
    fi;
    if
    :: !follows(page_after_work) -> store_release(WORK(me), true)
    :: else
    fi
}

#define serve(caller) d_step { \
    worked = worked || load(WORK(caller)) && !served[caller]; \
    served[caller] = load(WORK(caller)) }

proctype helper() {
    USES_RULES;
    byte me = HELPER, idle_ticks = IDLE_TICKS;
    bool listens, urgent, wanted, worked, attended, dozes;
    do
    :: if
       :: follows(pages_first) -> note(pages)
       :: else
       fi;
       if
       :: load(STOPPING) -> break
       :: else
       fi;
       urgent = listens && !listening;
       relaxed(wanted = state == WANTED; state = ALERT);
       if
       :: wanted || idle_ticks < IDLE_TICKS ->
          d_step { attended = heartbeat; heartbeat = false }
          if
          :: urgent || !attended -> serve(0); serve(1)
          :: else
          fi
       :: else
       fi;
       d_step {
           listens = worked || !urgent;
           listening = listens;
           idle_ticks = (worked || wanted -> 0 : idle_ticks);
           urgent = false; wanted = false; worked = false; attended = false
       }
       relaxed(
           dozes = idle_ticks >= IDLE_TICKS && (state == ALERT || !follows(doze_by_swap));
           state = (dozes -> DOZING : state));
       if
       :: !follows(pages_first) -> note(pages)
       :: else
       fi;
       futex_wait(pages, !dozes, skip);
       idle_ticks = idle_ticks + (idle_ticks < IDLE_TICKS)
    od
}

init {
    USES_RULES;
    byte me = 0;
    atomic {
        if
        :: heartbeat = true
        :: skip
        fi;
        run helper(); run caller(0); run caller(1)
    }
    if
    :: timeout -> assert(served[0] && served[1] && state == DOZING)
    :: served[0] && served[1]
    fi;
    if
    :: follows(stop_before_wake) -> store(STOPPING, true); wake(pages)
    :: else -> wake(pages); store(STOPPING, true)
    fi
}
