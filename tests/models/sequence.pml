/* Stamps and settling: src/progress/sequence.c, with the sender's part in send.c and outlet.c, and
 * count_consumed() in arrival.c.
 *
 * One thread sends on lane 0. Then it, or a thread that it hands over to, sends on lane 1. Another
 * sends on either lane meanwhile. The home must release all three messages, and the first two in
 * their order. Stamps come from the counter.
 *
 * Rules:
 *   stamp_before_entry: A send takes its stamp before it enters the guard.
 *   commit_releases: A record is committed with release order, which publishes earlier tallies.
 *   tally_posted: A posted send is counted by its poster, and not by the thread that drains it.
 *   tally_before_push: It is counted before the push.
 *   two_tallies: Posted and direct sends are counted apart.
 *   forward_before_count: A message is in the home's inbox before its inlet counts it.
 *   catch_up: A round lasts until every inlet has given up as many as the tallies said.
 *   drain_after_round: The home's inbox is drained after that.
 *   whole_round: A message waits for a round that began after it was staged.
 *   lowest_stamp: The head with the lowest stamp goes first.
 *   no_passing: While that one must wait, so must all others.
 */
#define THREADS 4
#define SWEEPER 3
#define COMMITTED(lane) (1 + lane) /* how many records the link has had */
#define TALLY(lane) (3 + lane)     /* counts[0] */
#define WORDS 4
#include "parts/rules.pml"
#include "parts/memory.pml"

#define MESSAGES 3
#define FIRST 0
#define SECOND 1
#define OTHER 2

byte clock, stamp[MESSAGES];
bit lane_of[MESSAGES], delegated[MESSAGES];
byte records[2 * MESSAGES]; /* by lane */
byte posted[2];             /* counts[1] */
hidden byte count;

inline commit(lane, message) {
    count = load(COMMITTED(lane));
    records[lane * MESSAGES + count] = message;
    issue(COMMITTED(lane), count + 1, follows(commit_releases))
}

inline tally(lane) {
    count = load(TALLY(lane));
    issue(TALLY(lane), count + 1, false)
}

inline handle(lane, message) {
    if
    :: !delegated[message] -> tally(lane)
    :: else
    fi;
    commit(lane, message)
}

#include "parts/lanes.pml"

#define take_stamp() relaxed(clock++; stamp[message] = clock)

proctype sender(byte me; byte message) {
    USES_RULES;
    byte lane;
again:
    lane = lane_of[message];
    if
    :: follows(stamp_before_entry) -> take_stamp()
    :: else
    fi;
    if
    :: enter(lane);
       if
       :: !follows(stamp_before_entry) -> take_stamp()
       :: else
       fi;
       d_step { commit(lane, message) }
       d_step { tally(lane); leave(lane) }
    :: d_step {
           delegated[message] = follows(tally_posted);
           posted[lane] = posted[lane] + (delegated[message] && follows(tally_before_push))
       }
       if
       :: !follows(stamp_before_entry) -> take_stamp()
       :: else
       fi;
       post(lane, message);
       if
       :: !follows(tally_before_push) -> relaxed(posted[lane]++)
       :: else
       fi
    fi;
    if
    :: message == FIRST ->
       message = SECOND;
       if
       :: skip
#ifdef FULL
       :: fenced(me = 2)
#endif
       fi;
       goto again
    :: else
    fi
}

/* ---- The receiver ---- */

chan forwarded = [MESSAGES] of { byte };
byte consumed[4]; /* by lane and way */

#define way_of(message) (delegated[message] && follows(two_tallies))
#define count_consumed() consumed[2 * lane + way_of(message)]++

proctype reader(byte lane) {
    USES_RULES;
    byte position, message;
end:
    do
    :: d_step {
           position < memory[COMMITTED(lane)] ->
           message = records[lane * MESSAGES + position];
           position++;
           if
           :: follows(forward_before_count) -> forwarded!message
           :: else -> count_consumed()
           fi
       }
       d_step {
           if
           :: follows(forward_before_count) -> count_consumed()
           :: else -> forwarded!message
           fi;
           message = 0
       }
    od
}

chan staged[2] = [MESSAGES] of { byte };
bool is_new[MESSAGES]; /* its `round` is the sequencer's */
byte released;         /* a bit for each */
hidden byte head[2], chosen;

#define NONE MESSAGES
#define has_staged (len(staged[0]) + len(staged[1]) > 0)

inline stage() {
    do
    :: len(forwarded) > 0 ->
       forwarded?chosen;
       staged[lane_of[chosen]]!chosen;
       is_new[chosen] = follows(whole_round)
    :: else -> break
    od;
    skip
}

inline find_head(lane) {
    head[lane] = NONE;
    if
    :: len(staged[lane]) > 0 ->
       staged[lane]?<chosen>;
       head[lane] = (is_new[chosen] && !follows(no_passing) -> NONE : chosen)
    :: else
    fi
}

inline release_settled() {
    do
    :: find_head(0);
       find_head(1);
       if
       :: head[1] == NONE -> chosen = head[0]
       :: head[0] == NONE || !follows(lowest_stamp) -> chosen = head[1]
       :: else -> chosen = (stamp[head[0]] < stamp[head[1]] -> head[0] : head[1])
       fi;
       if
       :: chosen == NONE || is_new[chosen] -> break
       :: else ->
          assert(chosen != SECOND || released & 1 << FIRST);
          released = released | 1 << chosen;
          staged[lane_of[chosen]]?_
       fi
    od;
    skip
}

inline read_tallies(lane) {
    counts[2 * lane] = memory[TALLY(lane)];
    counts[2 * lane + follows(two_tallies)] =
        counts[2 * lane + follows(two_tallies)] + posted[lane]
}

#define has_caught_up(way) (consumed[way] >= counts[way])

proctype home() {
    USES_RULES;
    byte counts[4];
    do
    :: released == (1 << MESSAGES) - 1 -> break
    :: d_step {
           has_staged || len(forwarded) > 0 ->
           stage();
           is_new[0] = false; is_new[1] = false; is_new[2] = false
       }
       read_tallies(0);
       read_tallies(1);
       do
       :: d_step { len(forwarded) > 0 -> stage() } /* a later poll's entry */
       :: has_caught_up(0) && has_caught_up(1) && has_caught_up(2) && has_caught_up(3) ||
          !follows(catch_up) -> break
       od;
       skip;
       d_step {
           counts[0] = 0; counts[1] = 0; counts[2] = 0; counts[3] = 0;
           if
           :: follows(drain_after_round) -> stage()
           :: else
           fi;
           release_settled()
       }
    od
}

init {
    atomic {
        lane_of[SECOND] = 1;
        if
        :: lane_of[OTHER] = 0
#ifdef FULL
        :: lane_of[OTHER] = 1
#endif
        fi;
        run home(); run reader(0); run reader(1); run sender(0, FIRST); run sender(1, OTHER)
    }
}
