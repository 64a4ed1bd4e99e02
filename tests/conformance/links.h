/* Links: what they deliver, when they refuse, and the news that goes beside them. */
#pragma once

#include "rig.h"

/* ---- Records of every size, on several lanes and threads at once ---- */

enum { LANES_PER_THREAD = 2, SHORT_SPANS = 16 };

static int thread_count(void)
{
    return emulated ? 2 : 4;
}

/* A thread takes turns between its lanes, for long enough that they move to their own ports. */
static int lane_of(int thread, int turn)
{
    return turn ? WEFT_LANES - 1 - thread : thread;
}

/* Lane 0 has every span, from the longest down, or where time is short some of them. */
static size_t span_of(int process, int lane, uint64_t number)
{
    size_t spans = longest_span(process) / WEFT_RECORD_ALIGNMENT;
    if (lane != 0)
        return (1 + number * 7 % SHORT_SPANS) * WEFT_RECORD_ALIGNMENT;
    return (spans - number * (native ? 1 : 11) % spans) * WEFT_RECORD_ALIGNMENT;
}

static uint64_t records_on(int process, int lane)
{
    size_t spans = longest_span(process) / WEFT_RECORD_ALIGNMENT;
    return lane == 0 ? (native ? spans : spans / 11) : full && native ? 200000 : 600;
}

/* Returns whether anything got further, and adds to `left` the records that remain. */
static bool exchange_one(int peer, int lane, uint64_t *left)
{
    uint64_t total = records_on(peer, lane), number = outlets[peer][lane].records;
    bool may_linger = number % 64 >= 48;
    bool any = number < total && try_put(peer, lane, span_of(peer, lane, number), may_linger);
    any |= inlets[peer][lane].records < total && try_take(peer, lane);
    *left += 2 * total - outlets[peer][lane].records - inlets[peer][lane].records;
    return any;
}

static bool exchange_some(int thread, uint64_t *left)
{
    bool any = false;
    *left = 0;
    for_each_peer(peer) for (int turn = 0; turn < LANES_PER_THREAD; turn++) any |=
        exchange_one(peer, lane_of(thread, turn), left);
    return any;
}

static void exchange(int thread)
{
    uint64_t lanes = UINT64_C(1) << lane_of(thread, 0) | UINT64_C(1) << lane_of(thread, 1);
    for (uint64_t left = 1; left > 0;)
        AWAIT_BY(poll_or_nap(lanes), exchange_some(thread, &left));
    /* What this thread wrote last may still need polls of its lanes. */
    board->notes[rank][thread] = true;
    for_each_peer(peer) AWAIT_BY(poll_or_nap(lanes), board->notes[peer][thread]);
}

static void check_records(void)
{
    for_each_peer(peer)
    {
        size_t largest = transport_to(peer)->largest_payload(peer);
        CHECK(largest > 0 && largest % 256 == 0 && largest <= WEFT_MOST_PAYLOAD);
    }
    run_threads(thread_count(), exchange);
    for (int lane = 0; lane < WEFT_LANES; lane++)
        put(next, lane);
    for (int lane = 0; lane < WEFT_LANES; lane++)
        take(previous, lane, 1);
}

/* ---- Back-pressure ---- */

enum { FULL_LANE = 10, FREE_LANE = 11 };

static void drain_full_link(uint64_t written)
{
    board->notes[rank][0] = written;
    meet();
    take(previous, FULL_LANE, board->notes[previous][0]);
    put(next, FULL_LANE);
    take(previous, FULL_LANE, 1);
    meet();
}

/* A reader that polls, but does not read, stops one link and no other. */
static void check_a_reader_that_lags(void)
{
    uint64_t written = fill_link(next, FULL_LANE, false);
    CHECK(written > 0);
    greet_all(FREE_LANE);
    uint64_t more = fill_link(next, FULL_LANE, false);
    REQUIRE(more < written, "a link had room again, though nobody had read it");
    drain_full_link(written + more);
}

/* Rank 1 makes no call at all, and the rest go on without it. */
static void check_a_deaf_process(void)
{
    meet();
    uint64_t written = rank == 0 ? fill_link(1, FULL_LANE, false) : 0;
    if (rank == 1) {
        meet_away();
    } else {
        for_each_peer(peer) if (peer != 1) put(peer, FREE_LANE);
        for_each_peer(peer) take(peer, FREE_LANE, peer != 1);
        meet();
    }
    drain_full_link(written);
}

static void check_back_pressure(void)
{
    check_a_reader_that_lags();
    check_a_deaf_process();
}

/* ---- Throttling ---- */

static bool is_throttled(int lane)
{
    return *outlets[next][lane].writer.throttle;
}

static void check_throttle(void)
{
    enum { LANE = 12, OTHER_LANE = 13 };
    greet_all(LANE);
    greet_all(OTHER_LANE);
    CHECK(!is_throttled(LANE));
    for (int round = 0; round < 4; round++) {
        meet();
        bool on = round % 2 == 0;
        transport_to(previous)->throttle(&inlets[previous][LANE].reader, on);
        AWAIT(is_throttled(LANE) == on);
        greet_all(LANE); /* it is a hint, and holds nothing back */
        CHECK(is_throttled(LANE) == on && !is_throttled(OTHER_LANE));
    }
}

/* ---- Tallies ---- */

static uint64_t tally_of(int sender, int receiver, int lane, int way, int round)
{
    return ((uint64_t)round << 40) + (first_word(sender, receiver, lane, way, 0) >> 32);
}

static void set_tallies(int peer, int round)
{
    struct weft_tally *tallies = transport_to(peer)->tallies_to(peer);
    for (int lane = 0; lane < WEFT_LANES; lane++)
        for (int way = 0; way < 2; way++)
            tallies[lane].counts[way] = tally_of(rank, peer, lane, way, round);
}

static bool try_read_tallies(int peer, uint64_t *ticket, int round)
{
    uint64_t counts[WEFT_LANES][2];
    if (!transport_to(peer)->read_tallies(peer, ticket, counts))
        return false;
    for (int lane = 0; lane < WEFT_LANES; lane++)
        for (int way = 0; way < 2; way++)
            REQUIRE(counts[lane][way] == tally_of(peer, rank, lane, way, round),
                    "a tally is wrong or stale");
    return true;
}

/* Whoever has a record can read the counts that came before it, with several tickets at once. */
static void check_tallies(void)
{
    enum { LANE = 14 };
    for (int round = 0; round < 4; round++) {
        for_each_peer(peer)
        {
            set_tallies(peer, round);
            put(peer, LANE);
        }
        for_each_peer(peer)
        {
            take(peer, LANE, 1);
            uint64_t first = 0, second = 0;
            bool was_known = try_read_tallies(peer, &first, round);
            AWAIT(try_read_tallies(peer, &second, round));
            AWAIT(was_known || try_read_tallies(peer, &first, round));
        }
        meet();
    }
}
