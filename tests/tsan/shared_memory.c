/* ranks: 1 */
/* The shared-memory transport between threads of one process, where ThreadSanitizer sees both ends.
 * The threads meet nowhere else, so any order that it finds is the transport's own. */
#include "../support/check.h"

#include "launch/job.h"
#include "transports/shm/node.h"

static const struct weft_transport *const transport = &weft_shm_transport;

/* ---- Links. Each reader passes the blocks that it keeps to whichever writer wants one. ---- */

enum { LINKS = 2, KIND = 1, WORDS_AT = 8 };

static struct weft_link_writer writers[LINKS];
static struct weft_link_reader readers[LINKS];

static int records(void)
{
    return full ? 400000 : 6000;
}

/* Link 0 has long stretches of small records, whose blocks go straight back to their writer. */
static size_t ints_in(int link, int record)
{
    if (link == 0 && record % 6000 < 5000)
        return (size_t)record % 100;
    return (size_t)record * 7919 % (transport->largest_payload(0) / sizeof(int) / 4);
}

static void write_records(int link)
{
    struct weft_link_writer *writer = &writers[link];
    for (int record = 0; record < records(); record++) {
        size_t count = ints_in(link, record);
        size_t span = weft_record_span(WORDS_AT + count * sizeof(int));
        while (!weft_link_has_room(writer, span) && !transport->refill(writer, span))
            sched_yield();
        char *start = weft_link_begin(writer, span);
        ramp((int *)(start + WORDS_AT), count, record);
        weft_link_commit(start, KIND, span);
    }
}

static void read_records(int link)
{
    struct weft_link_reader *reader = &readers[link];
    for (int record = 0; record < records();) {
        char *start = weft_link_position(reader);
        uint32_t head = weft_link_head(start);
        if (!head) {
            sched_yield();
        } else if (weft_record_kind(head) == WEFT_RECORD_WINDOW_END) {
            transport->advance(reader);
        } else {
            CHECK(weft_record_kind(head) == KIND);
            CHECK(is_ramp((int *)(start + WORDS_AT), ints_in(link, record), record));
            weft_link_consume(reader, start, head);
            record++;
        }
    }
}

static void use_link(int thread)
{
    (thread < LINKS ? write_records : read_records)(thread % LINKS);
}

static int adopted;

static void adopt(const struct weft_link_reader *reader)
{
    CHECK(reader->process == 0 && reader->lane < LINKS);
    readers[reader->lane] = *reader;
    adopted++;
}

static void make_link(int thread)
{
    if (thread < LINKS)
        transport->connect(&writers[thread], 0, thread);
    else
        for (; adopted < LINKS; sched_yield())
            weft_shm_accept(adopt);
}

/* ---- Shared copies. The counts are relaxed, so that they order nothing. ---- */

enum { FETCHERS = 2, ASSISTANTS = 2, COPY_INTS = 40000 };

static atomic_int fetchers_done, reports_made, reports_claimed;

static void report(uint64_t token)
{
    CHECK(token < FETCHERS);
    atomic_fetch_add_explicit(&reports_made, 1, memory_order_relaxed);
}

static void assist(void)
{
    while (atomic_load_explicit(&fetchers_done, memory_order_relaxed) < FETCHERS)
        if (!weft_shm_assist(report))
            sched_yield();
}

/* Every other copy is left to the assistants, until they have had time to end it. */
static void fetch_copies(int fetcher)
{
    int *source = ints(COPY_INTS), *destination = ints(COPY_INTS);
    struct weft_buffer buffer = {.base = destination};
    for (int round = 0; round < (full ? 4000 : 40); round++) {
        struct weft_fetch fetch = {.place = (uintptr_t)ramp(source, COPY_INTS, round),
                                   .destination = &buffer,
                                   .bytes = COPY_INTS * sizeof(int),
                                   .token = (uint64_t)fetcher,
                                   .lazy = round % 2};
        enum weft_fetch_result result;
        while ((result = transport->fetch(&fetch)) == WEFT_FETCH_PENDING) {
            sleep_ms(fetch.lazy ? 2 : 0);
            fetch.lazy = false;
        }
        CHECK(result != WEFT_FETCH_REFUSED && is_ramp(destination, COPY_INTS, round));
        if (result == WEFT_FETCH_DONE_AND_REPORTED)
            atomic_fetch_add_explicit(&reports_claimed, 1, memory_order_relaxed);
    }
    atomic_fetch_add_explicit(&fetchers_done, 1, memory_order_relaxed);
    free(source);
    free(destination);
}

static void share_copies(int thread)
{
    if (thread < ASSISTANTS)
        assist();
    else
        fetch_copies(thread - ASSISTANTS);
}

int main(void)
{
    weft_job_join();
    weft_shm_start();
    run_threads(LINKS + 1, make_link);
    run_threads(2 * LINKS, use_link);
    run_threads(ASSISTANTS + FETCHERS, share_copies);
    CHECK(reports_made == reports_claimed);
    weft_shm_stop();
    weft_job_leave();
    return 0;
}
