/* Fetches. Each rank fetches from the one before it, with all shapes of one size at once. A report
 * is taken at its word: the source is then overwritten, and the destination checked. */
#pragma once

#include "rig.h"

#include "layout/shape.h"

enum { MARGIN = 64, GAP_BYTE = 0xa5 };

static const struct spacing {
    size_t block, stride; /* zero if contiguous */
} spacings[] = {{0, 0}, {24, 40}, {5000, 5064}};

enum { SOURCE_SPACINGS = 3, DESTINATION_SPACINGS = 2 };
enum { COPIES = SOURCE_SPACINGS * DESTINATION_SPACINGS };

/* One end of a copy: a buffer, with its gaps and a margin on each side. */
struct end {
    struct report report;
    struct weft_buffer buffer;
    char *memory, *expected;
    size_t memory_bytes;
};

static size_t memory_for(struct spacing spacing, size_t bytes)
{
    return 2 * MARGIN + (spacing.block ? (bytes / spacing.block + 1) * spacing.stride : bytes);
}

/* With no `packed`, it is all gap. */
static char *lay_out(struct spacing spacing, const char *packed, size_t bytes)
{
    char *memory = malloc(memory_for(spacing, bytes));
    CHECK(memory);
    memset(memory, GAP_BYTE, memory_for(spacing, bytes));
    size_t block = spacing.block ? spacing.block : bytes;
    for (size_t done = 0, at = MARGIN; packed && done < bytes; done += block, at += spacing.stride)
        memcpy(memory + at, packed + done, weft_min(block, bytes - done));
    return memory;
}

static void open_end(struct end *end, struct spacing spacing, const char *packed, size_t bytes)
{
    end->memory = lay_out(spacing, packed, bytes);
    end->memory_bytes = memory_for(spacing, bytes);
    end->buffer = (struct weft_buffer){.base = end->memory + MARGIN, .bytes = bytes};
    if (spacing.block)
        end->buffer.layout = weft_layout_create((struct weft_shape){.size = spacing.block},
                                                (ptrdiff_t)spacing.stride);
}

static void close_end(struct end *end)
{
    if (end->buffer.layout)
        weft_layout_destroy(end->buffer.layout);
    free(end->memory);
    free(end->expected);
}

static void overwrite_source(struct report *report)
{
    struct end *source = weft_container_of(report, struct end, report);
    memset(source->memory, 0, source->memory_bytes);
}

static void check_destination(struct report *report)
{
    struct end *destination = weft_container_of(report, struct end, report);
    REQUIRE(memcmp(destination->memory, destination->expected, destination->memory_bytes) == 0,
            "a fetch gave the wrong bytes, or wrote outside them");
}

/* Each copy of each rank starts at its own place in these bytes. */
static const char *content_of(const int *words, int process, int copy)
{
    return (const char *)(words + process * COPIES + copy);
}

static void offer(struct end *source, int copy, const int *words, size_t bytes)
{
    source->report.take = overwrite_source;
    open_end(source, spacings[copy % SOURCE_SPACINGS], content_of(words, rank, copy), bytes);
    board->notes[rank][copy] = transport_to(next)->place_of(&source->buffer);
    board->notes[rank][COPIES + copy] = (uintptr_t)&source->report;
}

static struct weft_fetch prepare(struct end *destination, int copy, const int *words, size_t bytes)
{
    struct spacing spacing = spacings[copy / SOURCE_SPACINGS];
    destination->report.take = check_destination;
    destination->expected = lay_out(spacing, content_of(words, previous, copy), bytes);
    open_end(destination, spacing, nullptr, bytes);
    return (struct weft_fetch){.process = previous,
                               .place = board->notes[previous][copy],
                               .destination = &destination->buffer,
                               .bytes = bytes,
                               .token = board->notes[previous][COPIES + copy],
                               .own_token = (uintptr_t)&destination->report};
}

static enum weft_fetch_result call_fetch(struct weft_fetch *fetch, struct end *destination)
{
    const struct weft_transport *transport = transport_to(previous);
    enum weft_fetch_result result = fetch->place ? transport->fetch(fetch) : WEFT_FETCH_REFUSED;
    fetch->lazy = fetch->attended = false;
    if (result == WEFT_FETCH_DONE || result == WEFT_FETCH_DONE_AND_REPORTED)
        check_destination(&destination->report);
    REQUIRE(result != WEFT_FETCH_REFUSED || transport != &weft_network_transport,
            "the network refused a fetch");
    return result;
}

/* `lazy` and `attended` are for the first call. */
static void fetch_all_shapes(const int *words, size_t bytes, bool lazy, bool attended)
{
    struct end sources[COPIES] = {}, destinations[COPIES] = {};
    struct weft_fetch fetches[COPIES];
    enum weft_fetch_result results[COPIES];
    for (int copy = 0; copy < COPIES; copy++)
        offer(&sources[copy], copy, words, bytes);
    meet();
    for (int copy = 0; copy < COPIES; copy++) {
        fetches[copy] = prepare(&destinations[copy], copy, words, bytes);
        fetches[copy].lazy = lazy;
        fetches[copy].attended = attended;
        results[copy] = call_fetch(&fetches[copy], &destinations[copy]);
    }
    meet();
    for (int copy = 0; copy < COPIES; copy++) {
        struct end *destination = &destinations[copy];
        AWAIT(results[copy] != WEFT_FETCH_PENDING ||
              (results[copy] = call_fetch(&fetches[copy], destination)) != WEFT_FETCH_PENDING);
        AWAIT(results[copy] != WEFT_FETCH_UNDER_WAY || destination->report.count > 0);
        board->notes[rank][copy] =
            results[copy] == WEFT_FETCH_UNDER_WAY || results[copy] == WEFT_FETCH_DONE_AND_REPORTED;
    }
    meet();
    for (int copy = 0; copy < COPIES; copy++)
        AWAIT(!board->notes[next][copy] || sources[copy].report.count > 0);
    meet();
    for (int copy = 0; copy < COPIES; copy++) {
        REQUIRE(sources[copy].report.count == (int)board->notes[next][copy] &&
                    destinations[copy].report.count == (results[copy] == WEFT_FETCH_UNDER_WAY),
                "a fetch was reported too often");
        close_end(&sources[copy]);
        close_end(&destinations[copy]);
    }
    meet();
}

static void check_fetches(void)
{
    /* The last has several pieces. */
    size_t largest = (size_t)(!native ? 2 : full ? 21 : 5) << 20 | 4099;
    const size_t sizes[] = {1, 1000, (8 << 10) + 1, 100003, 300 << 10, largest};
    size_t count = largest / sizeof(int) + 1 + MOST_RANKS * COPIES;
    int *words = ramp(ints(count), count, 1);
    for (size_t index = 0; index < weft_length_of(sizes); index++)
        fetch_all_shapes(words, sizes[index], index % 2, false);
    fetch_all_shapes(words, 100003, false, true);
    free(words);
}
