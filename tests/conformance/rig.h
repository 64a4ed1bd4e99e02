/* What stands in for the engine: links whose records check themselves, polling, and waiting.
 *
 * The ranks keep in step on a board in shared memory, and so without the transport under test.
 * Every atomic operation here is sequentially consistent. */
#pragma once

#include "../support/check.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "transports/net/network.h"
#include "transports/shm/arena.h"
#include "transports/shm/node.h"
#include "util/settings.h"

enum { MOST_RANKS = 8, NOTE_WORDS = 16, FILLING_SPAN = 1 << 10, NAP_MICROSECONDS = 50 };

constexpr uint64_t ALL_LANES = (UINT64_C(1) << WEFT_LANES) - 1;

/* Each program of the suite defines these two, like weft_transports_select() and _to(). */
static bool start_transports(const struct weft_network_host *host);
static const struct weft_transport *transport_to(int process);

static struct weft_doorway doorway;
static bool networked;

/* The neighbours in a ring. */
static int next, previous;

static struct board {
    _Atomic int arrivals;
    _Atomic uint64_t notes[MOST_RANKS][NOTE_WORDS]; /* by the rank that writes them */
} *board;

static const char *part = "start";

/* A wait that lasts this long is taken for a hang. */
static double patience_s;

#define for_each_peer(peer) for (int peer = next; peer != rank; peer = (peer + 1) % size)

[[noreturn]] static void wrong(const char *what)
{
    fprintf(stderr, "WRONG on rank %d, in %s: %s\n", rank, part, what);
    _Exit(EXIT_FAILURE);
}

#define REQUIRE(ok, otherwise) ((ok) ? (void)0 : wrong(otherwise))

/* ---- Polling and waiting ---- */

/* A fetch's tokens are the addresses of these. */
struct report {
    void (*take)(struct report *report);
    _Atomic int count;
};

static void take_report(uint64_t token)
{
    struct report *report = (struct report *)(uintptr_t)token;
    report->take(report);
    report->count++;
}

static struct inlet {
    struct weft_link_reader reader;
    _Atomic bool adopted;
    uint64_t records;
} inlets[MOST_RANKS][WEFT_LANES];

static void adopt(const struct weft_link_reader *reader)
{
    CHECK(reader->process >= 0 && reader->process < size);
    CHECK(reader->lane >= 0 && reader->lane < WEFT_LANES);
    CHECK(reader->transport == transport_to(reader->process));
    struct inlet *inlet = &inlets[reader->process][reader->lane];
    REQUIRE(!inlet->adopted, "a link was announced twice");
    inlet->reader = *reader;
    inlet->adopted = true;
}

static bool poll_lanes(uint64_t lanes)
{
    bool any = networked && weft_network_poll(lanes);
    if (*doorway.callers)
        weft_shm_accept(adopt);
    if (*doorway.fetchers)
        any |= weft_shm_assist(take_report);
    if (networked && !any)
        weft_network_check_peers();
    return any;
}

static void rest(struct weft_alarm *alarm, uint32_t seen, int64_t nanoseconds,
                 enum weft_interest interest)
{
    if (networked)
        weft_network_wait(alarm, seen, nanoseconds, interest);
    else
        weft_alarm_wait(alarm, seen, nanoseconds);
}

static void poll_or_nap(uint64_t lanes)
{
    if (!poll_lanes(lanes))
        usleep(NAP_MICROSECONDS);
}

/* Repeats the step until the condition holds. */
#define AWAIT_BY(step, condition)                                                                  \
    for (double deadline_ = now() + patience_s; !(condition); step)                                \
    REQUIRE(now() < deadline_, "waited in vain for " #condition)

#define AWAIT(condition) AWAIT_BY(poll_or_nap(ALL_LANES), condition)

/* With no call to a transport, as by a program that computes. */
#define AWAIT_AWAY(condition) AWAIT_BY(usleep(NAP_MICROSECONDS), condition)

/* Returns how many arrivals there are once all have come. */
static int arrive(void)
{
    static int meetings;
    board->arrivals++;
    return ++meetings * size;
}

static void meet(void)
{
    int all = arrive();
    AWAIT(board->arrivals >= all);
}

static void meet_away(void)
{
    int all = arrive();
    AWAIT_AWAY(board->arrivals >= all);
}

/* ---- Records ---- */

struct record {
    weft_record_head head;
    uint32_t line_offset; /* of its address */
    uint64_t number;
    uint64_t words[]; /* to the end of its span */
};

static struct outlet {
    struct weft_link_writer writer;
    uint64_t records;
} outlets[MOST_RANKS][WEFT_LANES];

static uint64_t first_word(int sender, int receiver, int lane, uint64_t number, size_t span)
{
    uint64_t link = ((uint64_t)sender * MOST_RANKS + (uint64_t)receiver) * WEFT_LANES + lane;
    return (link << 48 ^ number << 20 ^ span) * UINT64_C(0x9e3779b97f4a7c15);
}

static size_t words_in(size_t span)
{
    return (span - sizeof(struct record)) / sizeof(uint64_t);
}

static unsigned kind_of(uint64_t number)
{
    return number % WEFT_RECORD_WINDOW_END;
}

static size_t longest_span(int process)
{
    return transport_to(process)->largest_payload(process) + WEFT_RECORD_OVERHEAD;
}

/* False if the link is full. */
static bool try_put(int process, int lane, size_t span, bool may_linger)
{
    const struct weft_transport *transport = transport_to(process);
    struct outlet *outlet = &outlets[process][lane];
    struct weft_link_writer *writer = &outlet->writer;
    if (!writer->channel)
        transport->connect(writer, process, lane);
    if (!weft_link_has_room(writer, span) && !transport->refill(writer, span))
        return false;
    REQUIRE(weft_link_has_room(writer, span), "a new window is too small");

    struct record *record = weft_link_begin(writer, span);
    record->line_offset = (uintptr_t)record % WEFT_CACHE_LINE;
    uint64_t number = record->number = outlet->records++;
    uint64_t word = first_word(rank, process, lane, number, span);
    for (size_t index = 0; index < words_in(span); index++)
        record->words[index] = word + index;
    weft_link_commit(record, kind_of(number), span);
    if (weft_bell_is_armed(writer->bell, UINT64_C(1) << lane))
        transport->notify(writer, lane, may_linger);
    return true;
}

static void check_record(const struct inlet *inlet, const struct record *record, uint32_t head)
{
    size_t span = weft_record_span_of(head);
    REQUIRE(record->number == inlet->records, "a record is out of order");
    REQUIRE((uintptr_t)record % WEFT_RECORD_ALIGNMENT == 0 &&
                (uintptr_t)record % WEFT_CACHE_LINE == record->line_offset,
            "a record has lost its alignment");
    uint64_t word =
        first_word(inlet->reader.process, rank, inlet->reader.lane, record->number, span);
    uint64_t differences = weft_record_kind(head) ^ kind_of(record->number);
    for (size_t index = 0; index < words_in(span); index++)
        differences |= record->words[index] ^ (word + index);
    REQUIRE(!differences, "a record is damaged");
}

/* Checks the link's next record; false if there is none. */
static bool try_take(int process, int lane)
{
    struct inlet *inlet = &inlets[process][lane];
    while (inlet->adopted) {
        char *start = weft_link_position(&inlet->reader);
        uint32_t head = weft_link_head(start);
        if (!head)
            break;
        if (weft_record_kind(head) == WEFT_RECORD_WINDOW_END) {
            inlet->reader.transport->advance(&inlet->reader);
            continue;
        }
        check_record(inlet, (const struct record *)start, head);
        weft_link_consume(&inlet->reader, start, head);
        inlet->records++;
        return true;
    }
    return false;
}

static void put(int process, int lane)
{
    AWAIT(try_put(process, lane, WEFT_RECORD_ALIGNMENT, false));
}

static void take(int process, int lane, uint64_t count)
{
    for (; count > 0; count--)
        AWAIT(try_take(process, lane));
}

/* Returns how many records it took. */
static uint64_t fill_link(int process, int lane, bool may_linger)
{
    enum { MOST_RECORDS = (4 << 20) / FILLING_SPAN };
    uint64_t count = 0;
    while (try_put(process, lane, FILLING_SPAN, may_linger))
        REQUIRE(++count < MOST_RECORDS, "a link takes 4 MiB that nobody reads");
    return count;
}

/* Afterwards the lane is connected between every two ranks, and nothing is under way on it. */
static void greet_all(int lane)
{
    for_each_peer(peer) put(peer, lane);
    for_each_peer(peer) take(peer, lane, 1);
    meet();
}

/* ---- Starting and stopping ---- */

static void start_rig(void)
{
    const char *patience = getenv("TEST_PATIENCE_S");
    patience_s = patience ? strtod(patience, nullptr) : native ? 40 : 200;
    weft_settings_load();
    weft_job_join();
    rank = weft_job.rank;
    size = weft_job.size;
    REQUIRE(size >= 2 && size <= MOST_RANKS, "the suite needs 2 to 8 ranks");
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;

    doorway = weft_shm_start();
    weft_directory_open();
    board = weft_arena_at(weft_directory_meet(rank == 0 ? weft_arena_allocate(WEFT_PAGE) : 0));
    static_assert(sizeof *board <= WEFT_PAGE, "the board has one page");
    networked = start_transports(&(struct weft_network_host){.bell = doorway.bell,
                                                             .pager = doorway.pager,
                                                             .adopt = adopt,
                                                             .finish = take_report,
                                                             .fail = wrong,
                                                             .holding = WEFT_HOLD_FOR_HELPER});
}

static void stop_rig(void)
{
    if (networked)
        weft_network_stop();
    weft_directory_close();
    weft_shm_stop();
    weft_job_leave();
}
