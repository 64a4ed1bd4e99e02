/* Two guards, reduced to what guard.pml checks: one thread is inside, an entry drains the inbox
 * first, and whatever is posted is drained in the end. An entry may fail at any time. The model
 * defines SWEEPER, a thread's number, and handle(lane, item), which runs inside a d_step. */
bool held[2];
byte last_holder[2];
chan inbox[2] = [8] of { byte };
hidden byte drained;

inline drain(lane) {
    do
    :: len(inbox[lane]) > 0 -> inbox[lane]?drained; handle(lane, drained)
    :: else -> break
    od;
    skip
}

/* An owner comes and goes with no fence. Only a change of hands brings out its stores. */
inline take_over(lane) {
    if
    :: last_holder[lane] != me -> flush(last_holder[lane]); last_holder[lane] = me
    :: else
    fi;
    drain(lane)
}

/* Blocks while another is inside, so offer it beside an option that stands for failure. */
#define enter(lane) d_step { !held[lane] -> held[lane] = true; take_over(lane) }
#define leave(lane) held[lane] = false
#define post(lane, item) fenced(inbox[lane]!item)

#ifndef MAY_SWEEP
#define MAY_SWEEP true
#endif

/* Stands for a nudge, a holder that leaves, or a later poll. */
active proctype sweeper() {
    USES_RULES;
    byte me = SWEEPER;
end:
    do
    :: d_step { MAY_SWEEP && !held[0] && len(inbox[0]) > 0 -> take_over(0) }
    :: d_step { MAY_SWEEP && !held[1] && len(inbox[1]) > 0 -> take_over(1) }
    od
}
