/* Widening with gates: src/progress/widen.c, start() in send.c, and the gates in arrival.c.
 *
 * Threads send on context 0 while it widens. Context 1 shares its home, and context 2 has its home
 * on the other lane. No message passes a narrow one of its context whose call returned before its
 * own began, and every gate opens. Links are FIFOs, so the receiver can run last.
 *
 * Rules:
 *   gate: A wide send on an outlet that is behind the generation puts a key and a gate first.
 *   key_first: A key is submitted before its gate.
 *   gated_last: An outlet's generation is stored after the gate is submitted.
 *   generation_first: That generation was read before the key was submitted.
 *   check_inside: A narrow send looks at the context again inside the guard.
 *   cover_late_send: A posted narrow send that then finds the context wide raises the generation.
 *   draw_once_wide: A generation is drawn only after the context is seen to be wide.
 *   only_raise: A context's generation never goes down.
 *   own_key: A gate opens only to its own key.
 *   key_by_inbox: A key goes through the inbox, behind the narrow messages that were forwarded.
 */
#define THREADS 4
#define SWEEPER 3
#define GATED(home) (1 + home)
#define WORDS 2
#include "parts/rules.pml"
#include "parts/memory.pml"

#define WIDENING 255
#define home_of(context) (context == 2)

/* An item is its kind and the number of the send that made it. */
#define NARROW 0
#define WIDE 8
#define KEY 16
#define GATE 24
#define NOTHING 255
#define kind(item) (item & 24)
#define bit_of(item) (1 << (item & 7))

chan link[2] = [8] of { byte };
#define handle(lane, item) link[lane]!item
#define MAY_SWEEP false /* no sender can tell when an inbox is drained, so init does it last */
#include "parts/lanes.pml"

byte widened[3], generations;

/* For the checks. */
byte returned_narrow, earlier[4], running;

inline raise_generation() {
    fenced(generations++; drawn = generations);
    fenced(
        if
        :: widened[context] < drawn || widened[context] == WIDENING || !follows(only_raise) ->
           widened[context] = drawn
        :: else
        fi;
        drawn = 0)
}

/* To enter and write would put the item in the same place on the link. */
#define submit(lane, item) post(lane, item)

inline put_gate() {
    if
    :: widened[context] == WIDENING -> raise_generation()
    :: else
    fi;
    generation = widened[context];
    if
    :: !follows(gated_last) -> store_release(GATED(home), generation)
    :: else
    fi;
    if
    :: follows(key_first) -> submit(home, KEY + number); submit(1 - home, GATE + number)
    :: else -> submit(1 - home, GATE + number); submit(home, KEY + number)
    fi;
    if
    :: !follows(generation_first) -> generation = widened[context]
    :: else
    fi;
    d_step { issue(GATED(home), generation, true); generation = 0 }
}

inline observe() {
    if
    :: widened[context] == 0 && follows(draw_once_wide) -> fenced(widened[context] = WIDENING)
    :: widened[context] == 0 && !follows(draw_once_wide) -> raise_generation()
    :: skip
    fi
}

#define has_returned() returned_narrow = returned_narrow | bit_of(number)

inline send() {
    do
    :: d_step { generation = widened[context]; earlier[number] = (context -> 0 : returned_narrow) }
       if
       :: generation ->
          d_step { is_behind = load(GATED(home)) < generation && follows(gate); generation = 0 }
          if
          :: is_behind -> put_gate()
          :: else
          fi;
          if
          :: earlier[number] -> submit(1 - home, WIDE + number)
          :: else /* it has nothing to pass */
          fi;
          break
       :: else
       fi;
       if
       :: enter(home);
          observe();
          if
          :: widened[context] && follows(check_inside) -> leave(home)
          :: else ->
             d_step { link[home]!NARROW + number; leave(home); has_returned() }
             break
          fi
       :: post(home, NARROW + number);
          if
          :: widened[context] && follows(cover_late_send) -> raise_generation(); has_returned()
          :: d_step { !widened[context] || !follows(cover_late_send) -> has_returned() }
          fi;
          break
       fi
    od
}

proctype sender(byte me; byte context; byte number; byte last) {
    USES_RULES;
    byte home = home_of(context), generation, drawn;
    bool is_behind;
    do
    :: number <= last -> send(); number++
    :: else -> break
    od;
    running--
}

/* A sender to some other process, whose links do not matter here. */
proctype widener(byte me) {
    USES_RULES;
    byte context, drawn;
    enter(0);
    observe();
    leave(0);
    if
    :: widened[context] == WIDENING -> raise_generation()
    :: else
    fi;
    running--
}

/* ---- The receiver. The slice of context 0 is matched on lane 1, the harder case. ---- */

chan forwarded[2] = [8] of { byte };
byte keys[2], matched;
hidden byte record;

inline match() {
    assert((earlier[record & 7] & ~matched) == 0);
    matched = matched | bit_of(record)
}

inline take_in(lane) {
    forwarded[lane]?record;
    if
    :: kind(record) == KEY -> keys[lane] = keys[lane] | bit_of(record)
    :: else -> match()
    fi
}

inline read_record(lane) {
    record = next[lane];
    if
    :: kind(record) == KEY && !follows(key_by_inbox) ->
       keys[1 - lane] = keys[1 - lane] | bit_of(record)
    :: kind(record) == GATE
    :: kind(record) == WIDE -> match()
    :: else -> forwarded[1 - lane]!record
    fi
}

inline look(lane) {
    if
    :: len(link[lane]) > 0 -> link[lane]?next[lane]
    :: else -> next[lane] = NOTHING
    fi
}

#define is_shut(lane) (kind(next[lane]) == GATE && \
    !(keys[lane] & (follows(own_key) -> bit_of(next[lane]) : 255)))
#define is_readable(lane) (next[lane] != NOTHING && !is_shut(lane))

/* A d_step takes its first open option. So a wide message is matched as early as the gates allow,
 * which is the worst case; and whether all gates open does not depend on the order. */
inline receive_all() {
    look(0);
    look(1);
    do
    :: is_readable(1) -> read_record(1); look(1)
    :: is_readable(0) -> read_record(0); look(0)
    :: len(forwarded[1]) > 0 -> take_in(1)
    :: len(forwarded[0]) > 0 -> take_in(0)
    :: else -> break
    od;
    assert(next[0] == NOTHING && next[1] == NOTHING)
}

init {
    USES_RULES;
    byte next[2];
    atomic {
        widened[1] = WIDENING;
        widened[2] = WIDENING;
        if
        :: run sender(0, 0, 0, 1); run sender(1, 0, 2, 3); running = 2
        :: run sender(0, 0, 0, 1); run widener(1); run sender(2, 1, 3, 3); running = 3
        :: run sender(0, 1, 0, 0); run sender(1, 2, 1, 1); running = 2
#ifdef FULL
        :: run sender(0, 0, 0, 1); run sender(1, 0, 2, 2); run sender(2, 1, 3, 3); running = 3
        :: run sender(0, 0, 0, 1); run sender(1, 0, 2, 2); run sender(2, 2, 3, 3); running = 3
#endif
        fi
    }
    d_step { running == 0 -> drain(0); drain(1); receive_all() }
}
