/* Moving slices: src/progress/route.c, with its callers in receive.c, match.c and arrival.c.
 *
 * Two threads start receives, each with the slice's tag or with MPI_ANY_TAG, while messages come.
 * The slice starts on either lane, and may move or leave the ordering whenever the code could try.
 * Everything must reach the matcher that has the slice, behind all that happened before it, and the
 * slice must stay home while a wildcard waits there.
 *
 * Rules:
 *   both_guards: A slice moves only inside both lanes' guards.
 *   drain_home: A move drains the home's inbox.
 *   drain_away: A move drains the other lane's inbox.
 *   clear_first: A move clears DIRTY before it drains.
 *   pin: No change succeeds while a poster has the route pinned.
 *   dirty: No change succeeds if a poster has come and gone since it began.
 *   poster_orders: A thread that posts MPI_ANY_TAG sets ORDERED itself.
 *   ordered_goes_home: ORDERED sends every request home.
 *   check_inside: A thread that has entered a lane reads the route again.
 *   park: Requests are parked until the slices are home.
 *   await_wildcards: The ordering does not end while a wildcard is posted.
 *   forget_guest: A lane forgets its recent guest when the slice leaves.
 */
#define THREADS 4
#define READER 2
#define SWEEPER 3
#define WORDS 0
#include "parts/rules.pml"
#include "parts/memory.pml"

#define HOME 0
#define AWAY 1

#define UNORDERED 0
#define GATHERING 1
#define SEQUENCED 2

/* An item is its kind and its number: three receives, and then two messages. */
#define EXACT 0
#define ANY_TAG 8
#define MESSAGE 16
#define kind(item) (item & 24)
#define bit_of(item) (1 << (item & 7))

/* The route word. */
bit place;
bool ordered, is_dirty;
byte pins;

byte ordering, wildcards;
bool recent_guest;
chan parked = [3] of { byte };
hidden byte unparked;

/* For the checks. */
byte returned, earlier[5], admitted, expected;

#define lane_for(item) \
    (ordered && follows(ordered_goes_home) || kind(item) == ANY_TAG -> HOME : place)

inline admit(lane, item) {
    assert(lane == place && (earlier[item & 7] & ~admitted) == 0);
    earlier[item & 7] = 0;
    admitted = admitted | bit_of(item);
    wildcards = wildcards + (kind(item) == ANY_TAG)
}

/* weft_match_handle(), and weft_route_holds_back() within it. */
inline handle(lane, item) {
    if
    :: lane == HOME && kind(item) != MESSAGE && ordering == UNORDERED &&
       (kind(item) == ANY_TAG || ordered) -> ordered = true; ordering = GATHERING
    :: else
    fi;
    if
    :: lane == HOME && kind(item) != MESSAGE && ordering == GATHERING && follows(park) ->
       parked!item
    :: else -> admit(lane, item)
    fi
}

#include "parts/lanes.pml"

#define is_undisturbed ((!pins || !follows(pin)) && (!is_dirty || !follows(dirty)))

inline change_place(to) {
    fenced(is_dirty = is_dirty && !follows(clear_first));
    d_step { if :: follows(drain_home) -> drain(HOME) :: else fi }
    d_step { if :: follows(drain_away) -> drain(AWAY) :: else fi }
    if
    :: !follows(clear_first) -> fenced(is_dirty = false)
    :: else
    fi;
    fenced(
        if
        :: is_undisturbed && !(to == AWAY && ordered) ->
           assert(to == HOME || !wildcards);
           place = to;
           recent_guest = recent_guest && !follows(forget_guest)
        :: else
        fi)
}

inline move_slice(to) {
    if
    :: follows(both_guards) ->
       if
       :: enter(AWAY); change_place(to); leave(AWAY)
       :: skip
       fi
    :: else -> change_place(to)
    fi
}

inline end_ordering() {
    fenced(is_dirty = false);
    d_step { drain(HOME) }
    fenced(
        if
        :: ordering == SEQUENCED && (!wildcards || !follows(await_wildcards)) && is_undisturbed ->
           ordered = false; ordering = UNORDERED
        :: else
        fi)
}

inline try_to_spread() {
    if
    :: !ordered && place == HOME -> move_slice(AWAY)
    :: ordered -> end_ordering()
    :: skip
    fi
}

inline route_post() {
    fenced(ordered = ordered || kind(item) == ANY_TAG && follows(poster_orders);
           pins++; lane = lane_for(item));
    post(lane, item);
    fenced(pins--; is_dirty = true)
}

inline receive() {
    earlier[item & 7] = returned & ~admitted;
    do
    :: lane = lane_for(item);
       if
       :: enter(lane);
          if
          :: lane == HOME && kind(item) == EXACT -> try_to_spread()
          :: else
          fi;
          if
          :: lane == lane_for(item) || !follows(check_inside) ->
             d_step { handle(lane, item); leave(lane) }
             break
          :: else -> leave(lane)
          fi
       :: route_post(); break
       fi
    od;
    skip;
    d_step { returned = returned | bit_of(item); item = 0; lane = 0 }
}

proctype receiver(byte me; byte number; byte last) {
    USES_RULES;
    byte item, lane;
    do
    :: number <= last ->
       if
       :: item = EXACT + number
       :: item = ANY_TAG + number
       fi;
       receive();
       number++
    :: else -> break
    od
}

/* Narrow messages come on the home's link, and stamped ones on the other lane's. */
proctype reader(byte lane) {
    USES_RULES;
    byte me = READER, item, matching;
    for (item : MESSAGE + 3 .. MESSAGE + 4) {
        enter(lane);
        d_step {
            matching = (lane == AWAY && recent_guest -> AWAY : place);
            recent_guest = recent_guest || lane == AWAY && place == AWAY
        }
        d_step {
            if
            :: matching == lane -> admit(lane, item)
            :: else -> inbox[matching]!item
            fi;
            matching = 0;
            leave(lane)
        }
    }
}

/* end_gathering() in match.c, and the match that takes a wildcard away. */
active proctype chores() {
    USES_RULES;
    byte me = SWEEPER;
end:
    do
    :: d_step { !held[HOME] && wildcards -> wildcards-- }
    :: d_step { !held[HOME] && ordering == GATHERING -> held[HOME] = true; take_over(HOME) }
       if
       :: place == AWAY -> move_slice(HOME)
       :: else
       fi;
       d_step {
           ordering = (place == HOME -> SEQUENCED : ordering);
           do
           :: place == HOME && len(parked) > 0 -> parked?unparked; handle(HOME, unparked)
           :: else -> break
           od;
           leave(HOME)
       }
    od
}

init {
    atomic {
        if
        :: place = HOME
        :: place = AWAY
        fi;
        earlier[4] = bit_of(3);
        run receiver(0, 0, 1);
        if
        :: run receiver(1, 2, 2); expected = 7
        :: if
           :: run reader(HOME)
           :: run reader(AWAY)
           fi;
#ifdef FULL
           run receiver(1, 2, 2); expected = 31
#else
           expected = 27
#endif
        fi
    }
    timeout -> assert(admitted == expected)
}
