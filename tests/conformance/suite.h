/* The contract of struct weft_transport, between processes. TEST_PART picks one part; leaving is
 * always checked. */
#pragma once

#include "fetches.h"
#include "links.h"
#include "waking.h"

/* Each rank fills a new link, and leaves at once. All of it must arrive, and nothing else. */
static void check_leaving(void)
{
    enum { LANE = 17 };
    board->notes[rank][0] = fill_link(next, LANE, true);
    if (networked)
        AWAIT(weft_network_try_leave());
    else
        meet();
    take(previous, LANE, board->notes[previous][0]);
    for_each_peer(peer) for (int lane = 0; lane < WEFT_LANES; lane++)
        REQUIRE(!try_take(peer, lane), "a record came that nobody wrote");
}

static const struct {
    const char *name;
    void (*check)(void);
} parts[] = {
    {"records", check_records},   {"back-pressure", check_back_pressure},
    {"throttle", check_throttle}, {"tallies", check_tallies},
    {"fetches", check_fetches},   {"notifying", check_notifying},
    {"waking", check_waking},
};

static int run_suite(void)
{
    start_rig();
    const char *wanted = getenv("TEST_PART");
    bool is_known = !wanted || strcmp(wanted, "leaving") == 0;
    for (size_t index = 0; index < weft_length_of(parts); index++) {
        if (wanted && strcmp(wanted, parts[index].name) != 0)
            continue;
        is_known = true;
        part = parts[index].name;
        parts[index].check();
        meet();
    }
    REQUIRE(is_known, "TEST_PART names no part of the suite");
    part = "leaving";
    check_leaving();
    stop_rig();
    return 0;
}
