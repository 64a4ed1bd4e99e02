/* An input is a run of frames, each after a byte of choices and two of length. */
#include "launch/job.h"
#include "transports/net/link.h"
#include "transports/net/sorter.h"
#include "transports/ofi/frame.h"

#include <stdio.h>
#include <stdlib.h>

constexpr uint64_t SECRET = 0x5ec2e75ec2e75ec2;
#define CHECK(ok) ((ok) ? (void)0 : abort())

enum { WITH_SECRET = 1, FROM_PEER = 2, LOW_NUMBER = 4 };

struct weft_job weft_job = {.rank = 0, .size = 3};

static unsigned long dropped, taken, with_records, sorted;

static void report(void)
{
    printf("%lu dropped, %lu taken, %lu with records, %lu out of order\n", dropped, taken,
           with_records, sorted);
}

/* Reads the records as the engine would. */
static void check_records(const struct weft_packet *packet, size_t bytes)
{
    CHECK(packet->lane < WEFT_LANES &&
          packet->number + bytes <= weft_window_bytes(WEFT_PACKET_PAYLOAD));
    size_t end = 0;
    for (uint32_t head; end < bytes; end += weft_record_span_of(head)) {
        memcpy(&head, packet->body + end, sizeof head);
        CHECK(weft_record_span_of(head) >= WEFT_RECORD_ALIGNMENT);
    }
    CHECK(end == bytes);
    with_records++;
}

static void take(void *context, const void *message, size_t bytes)
{
    uint64_t *next = context;
    const struct weft_frame *frame = message;
    CHECK(frame->secret == SECRET && frame->number == (*next)++);
    CHECK(frame->process == 1 || frame->process == 2);
    const struct weft_packet *packet = (const struct weft_packet *)frame->body;
    if (frame->kind == WEFT_FRAME_PACKET && packet->kind == WEFT_PACKET_RECORDS)
        check_records(packet, bytes - sizeof *frame - sizeof *packet);
    taken++;
}

/* A fuzzer would never guess these fields. */
static void help(struct weft_frame *frame, size_t bytes, unsigned choices)
{
    if (bytes < sizeof *frame)
        return;
    frame->secret = choices & WITH_SECRET ? SECRET : SECRET ^ (frame->secret | 1);
    frame->process = choices & FROM_PEER ? 1 : frame->process;
    frame->number = choices & LOW_NUMBER ? choices >> 5 : frame->number;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t left);

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t left)
{
    static bool started;
    if (!started)
        started = atexit(report) == 0;
    struct weft_sorter sorter = {};
    uint64_t next = 0, seen = 0;
    while (left >= 3) {
        size_t bytes = weft_min((size_t)(input[1] | input[2] << 8), left - 3);
        struct weft_frame *frame = memcpy(malloc(bytes), input + 3, bytes);
        help(frame, bytes, input[0]);
        if (weft_frame_is_genuine(frame, bytes, SECRET, WEFT_PACKET_PAYLOAD)) {
            CHECK(input[0] & WITH_SECRET);
            seen |= frame->number < 64 ? UINT64_C(1) << frame->number : 0;
            sorted += frame->number > next;
            weft_sorter_add(&sorter, frame->number, frame, bytes, take, &next);
            CHECK(next >= 64 || !(seen >> next & 1));
        } else {
            dropped++;
        }
        free(frame);
        input += 3 + bytes;
        left -= 3 + bytes;
    }
    weft_sorter_clear(&sorter);
    return 0;
}
