/* What must happen with nobody polling: records leave, and sleepers wake. Rank 0 acts, and rank 1
 * waits for it. */
#pragma once

#include "rig.h"

#include "transports/net/remote.h"

enum { ACTOR = 0, WAITER = 1 };

/* ---- Notifying ---- */

enum { LINGER_LANE = 15, BURST = 20 };

enum afterwards { COMPUTES, POLLS, LEAVES_IT_TO_THE_HELPER };

static void nap_as_helper(void)
{
    struct weft_alarm *pages = &doorway.pager->pages;
    rest(pages, weft_alarm_count(pages), WEFT_MILLISECOND, WEFT_WAKE_FOR_ANYTHING);
}

static void check_delivery(int records, bool may_linger, enum afterwards afterwards)
{
    greet_all(LINGER_LANE);
    poll_lanes(ALL_LANES); /* which ends this thread's burst */
    for (int record = 0; rank == ACTOR && record < records; record++)
        AWAIT(try_put(WAITER, LINGER_LANE, WEFT_RECORD_ALIGNMENT, may_linger));
    if (rank == WAITER)
        take(ACTOR, LINGER_LANE, (uint64_t)records);
    if (rank != ACTOR || afterwards == POLLS) {
        meet();
    } else if (afterwards == COMPUTES) {
        meet_away();
    } else {
        int all = arrive();
        AWAIT_BY(nap_as_helper(), board->arrivals >= all);
    }
}

static void check_notifying(void)
{
    check_delivery(1, false, COMPUTES);
    check_delivery(1, true, COMPUTES); /* the first of a burst does not linger */
    check_delivery(BURST, true, POLLS);
    check_delivery(BURST, true, LEAVES_IT_TO_THE_HELPER);
}

/* ---- Waking and paging ---- */

enum { WAKING_LANE = 16, SETTLING_MS = 10 };

/* Says that the waiter is about to sleep. It is zero between cases. */
#define IS_ASLEEP board->notes[WAITER][0]

static void sleep_once(struct weft_alarm *alarm, uint32_t seen, enum weft_interest interest)
{
    IS_ASLEEP = true;
    double began = now();
    rest(alarm, seen, (int64_t)(patience_s * (double)WEFT_SECOND), interest);
    REQUIRE(now() - began < patience_s, "a sleeper was not woken");
}

/* As bell.h describes, with the first sleep after arming a short one. */
static void sleep_on_bell(bool (*is_over)(void))
{
    struct weft_bell *bell = doorway.bell;
    const uint64_t lanes = UINT64_C(1) << WAKING_LANE;
    for (double deadline = now() + patience_s;;) {
        uint32_t seen = weft_alarm_count(&bell->chimes);
        if (atomic_exchange(&bell->armed, lanes) != lanes)
            usleep(NAP_MICROSECONDS);
        poll_lanes(lanes);
        if (is_over())
            break;
        REQUIRE(now() < deadline, "a sleeper woke, but never found what it waited for");
        sleep_once(&bell->chimes, seen, WEFT_WAKE_FOR_ANYTHING);
    }
    bell->armed = 0;
}

static bool has_record(void)
{
    return try_take(ACTOR, WAKING_LANE);
}

static void sleep_for_record(void)
{
    sleep_on_bell(has_record);
}

static void write_record(void)
{
    put(WAITER, WAKING_LANE);
}

/* The link may find room by itself once, but not for as much again. */
static uint64_t records_to_write;

static bool has_written_all(void)
{
    while (records_to_write > 0 && try_put(ACTOR, WAKING_LANE, FILLING_SPAN, false))
        records_to_write--;
    return records_to_write == 0;
}

static void sleep_for_room(void)
{
    records_to_write = fill_link(ACTOR, WAKING_LANE, false);
    board->notes[WAITER][1] = 2 * records_to_write;
    sleep_on_bell(has_written_all);
    IS_ASLEEP = true;
}

static void make_room(void)
{
    take(WAITER, WAKING_LANE, board->notes[WAITER][1]);
}

/* A helper that dozes looks for work only when it is paged. */
static void doze_for_record(void)
{
    struct weft_pager *pager = doorway.pager;
    pager->state = WEFT_HELPER_DOZING;
    for (double deadline = now() + patience_s;;) {
        uint32_t seen = weft_alarm_count(&pager->pages);
        REQUIRE(now() < deadline, "the helper was not paged");
        if (atomic_exchange(&pager->state, WEFT_HELPER_DOZING) != WEFT_HELPER_WANTED) {
            sleep_once(&pager->pages, seen, WEFT_WAKE_FOR_ANYTHING);
            continue;
        }
        poll_lanes(ALL_LANES);
        if (has_record())
            break;
    }
    pager->state = WEFT_HELPER_ALERT;
}

static void write_and_page(void)
{
    write_record();
    transport_to(WAITER)->page(WAITER, false);
}

static void listen_for_page(void)
{
    struct weft_pager *pager = doorway.pager;
    pager->listening = true;
    uint32_t seen;
    AWAIT_BY(sleep_once(&pager->pages, seen, WEFT_WAKE_IF_URGENT),
             (seen = weft_alarm_count(&pager->pages), !pager->listening));
}

static void page_urgently(void)
{
    transport_to(WAITER)->page(WAITER, true);
}

static void check_wake(void (*waiter)(void), void (*actor)(void))
{
    if (rank == WAITER)
        IS_ASLEEP = false;
    greet_all(WAKING_LANE);
    if (rank == WAITER) {
        waiter();
    } else if (rank == ACTOR) {
        AWAIT(IS_ASLEEP);
        sleep_ms(SETTLING_MS);
        actor();
    }
    meet();
}

/* On other fabrics, the helper's next tick finds the work. */
static bool carries_urgent_pages(void)
{

    return transport_to(WAITER) != &weft_network_transport ||
           weft_network_to(WAITER)->traits.tells_urgent;
}

static void check_waking(void)
{
    check_wake(sleep_for_record, write_record);
    check_wake(sleep_for_room, make_room);
    check_wake(doze_for_record, write_and_page);
    if (rank == ACTOR)
        board->notes[ACTOR][0] = carries_urgent_pages();
    meet();
    if (board->notes[ACTOR][0])
        check_wake(listen_for_page, page_urgently);
}
