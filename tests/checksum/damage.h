/* Flips real bits in messages under way, with no help from the library.
 *
 * A payload is bytes of a known pattern. To be found in memory it has a mark, whose bytes the test
 * itself holds only in the send buffer. */
#pragma once

#include "../support/check.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TAG = 7, MARK_BYTES = 16, FLIP = 0x10, RUN = 4 };

/* The first rank sends to the last, which may be itself. */
static bool sends, receives;
static int sender, receiver;

/* With `manual`, a message stays where it is while its ranks are outside MPI. */
static inline void start_checking(bool manual)
{
    setenv("WEFT_CHECKSUM", "1", false);
    if (manual)
        setenv("WEFT_PROGRESS", "manual", true);
    start(ANY_SIZE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    receiver = size - 1;
    sends = rank == sender;
    receives = rank == receiver;
    MPI_Barrier(WORLD);
}

/* A barrier that stays outside MPI. */
static inline void meet(void)
{
    static int meetings;
    char name[64];
    snprintf(name, sizeof name, "meeting-%d-%d-%d", getppid(), ++meetings, rank);
    CHECK(close(creat(name, 0600)) == 0);
    for (int other = 0; other < size; other++) {
        snprintf(name, sizeof name, "meeting-%d-%d-%d", getppid(), meetings, other);
        while (access(name, F_OK) != 0)
            usleep(100);
    }
}

/* ---- Payloads ---- */

struct payload {
    unsigned char *memory;
    size_t bytes;
    bool strided; /* runs of RUN bytes with gaps as long */
    int count;
    MPI_Datatype type;
};

static inline struct payload new_payload(size_t bytes, bool strided)
{
    struct payload payload = {calloc(2, bytes + 1), bytes, strided, (int)bytes, MPI_BYTE};
    CHECK(payload.memory && (!strided || bytes % RUN == 0));
    if (strided) {
        MPI_Type_vector((int)bytes / RUN, RUN, 2 * RUN, MPI_BYTE, &payload.type);
        MPI_Type_commit(&payload.type);
        payload.count = 1;
    }
    return payload;
}

static inline void free_payload(struct payload *payload)
{
    if (payload->strided)
        MPI_Type_free(&payload->type);
    free(payload->memory);
}

#define ARGUMENTS(payload) (payload).memory, (payload).count, (payload).type

static inline unsigned char *byte_of(const struct payload *payload, size_t index)
{
    return payload->memory + (payload->strided ? index / RUN * 2 * RUN + index % RUN : index);
}

/* It breaks MPI's rules on purpose, so ThreadSanitizer is not to see it. */
__attribute__((no_sanitize("thread"), noinline, unused)) static void
flip_bit(const struct payload *payload, size_t index)
{
    *byte_of(payload, index) ^= FLIP;
}

/* Every rank counts the same trials, and each has a mark of its own. */
static unsigned trial;
static size_t mark_offset;

static inline void begin_trial(size_t offset)
{
    trial++;
    mark_offset = offset;
}

/* Only a mark's bytes have their high bit set. */
static inline unsigned char pattern_at(size_t index)
{
    size_t in_mark = index - mark_offset;
    if (in_mark >= MARK_BYTES)
        return (unsigned char)(index % 127);
    uint64_t mixed = (trial * UINT64_C(0x9e3779b97f4a7c15)) >> 3 * in_mark;
    return (unsigned char)(0x80 | (mixed ^ in_mark * 37));
}

static inline void fill(const struct payload *payload)
{
    for (size_t index = 0; index < payload->bytes; index++)
        *byte_of(payload, index) = pattern_at(index);
}

static inline int wrong_bits(const struct payload *payload)
{
    int bits = 0;
    for (size_t index = 0; index < payload->bytes; index++)
        if (*byte_of(payload, index) != pattern_at(index))
            bits += __builtin_popcount(*byte_of(payload, index) ^ pattern_at(index));
    return bits;
}

/* ---- Finding the mark. Through a file, so that a sanitizer's memory is no obstacle. ---- */

static inline bool is_mark(const unsigned char *bytes)
{
    for (size_t index = 0; index < MARK_BYTES; index++)
        if (bytes[index] != pattern_at(mark_offset + index))
            return false;
    return true;
}

static inline int flip_marks_in_page(int memory, uintptr_t address, const struct payload *spared)
{
    static unsigned char page[(64 << 10) + MARK_BYTES];
    ssize_t got = pread(memory, page, (size_t)getpagesize() + MARK_BYTES - 1, (off_t)address);
    unsigned char first = pattern_at(mark_offset), flipped = first ^ FLIP;
    int flips = 0;
    for (unsigned char *at = page, *end = page + (got < MARK_BYTES ? 0 : got - MARK_BYTES + 1);
         (at = memchr(at, first, (size_t)(end - at))); at++) {
        uintptr_t place = address + (uintptr_t)(at - page);
        if (!is_mark(at) || (spared && place == (uintptr_t)byte_of(spared, mark_offset)))
            continue;
        CHECK(pwrite(memory, &flipped, 1, (off_t)place) == 1);
        flips++;
    }
    explicit_bzero(page, (size_t)getpagesize() + MARK_BYTES);
    return flips;
}

/* Flips a bit of every mark in this process, but for the one in `spared`. Returns how many. */
static inline int flip_marks(const struct payload *spared)
{
    enum { PAGES_AT_ONCE = 4096, LARGEST_PRIVATE = 1 << 30 };
    const uintptr_t page = (uintptr_t)getpagesize();
    FILE *maps = fopen("/proc/self/maps", "r");
    int memory = open("/proc/self/mem", O_RDWR), flips = 0;
    CHECK(maps && memory >= 0);
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (rest[2] != 'w' || (rest[4] == 'p' && end - start > LARGEST_PRIVATE))
            continue;
        /* Most of the shared memory is holes, which a read would fill. */
        for (; start < end; start += PAGES_AT_ONCE * page) {
            unsigned char resident[PAGES_AT_ONCE];
            size_t left = (end - start) / page, pages = left < PAGES_AT_ONCE ? left : PAGES_AT_ONCE;
            if (mincore((void *)start, pages * page, resident) != 0)
                break;
            for (size_t index = 0; index < pages; index++)
                if (resident[index] & 1)
                    flips += flip_marks_in_page(memory, start + index * page, spared);
        }
    }
    close(memory);
    fclose(maps);
    return flips;
}

/* ---- Judging ---- */

/* Whether the text of this thread's last error has the phrase. */
static inline bool error_says(int code, const char *phrase)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    return strstr(text, phrase);
}

static inline bool reports_damage(int code, size_t bytes)
{
    char phrase[128];
    snprintf(phrase, sizeof phrase,
             "message of %zu bytes from rank %d with tag %d fails its checksum", bytes, sender,
             TAG);
    return code == MPI_ERR_OTHER && error_says(code, phrase);
}

/* Of a receive that had room for the message. */
static inline void judge(int code, const MPI_Status *status, const struct payload *in, bool damaged)
{
    int bytes;
    MPI_Get_count(status, MPI_BYTE, &bytes);
    CHECK(wrong_bits(in) == damaged);
    CHECK(damaged ? reports_damage(code, in->bytes) : code == MPI_SUCCESS);
    CHECK(status->MPI_SOURCE == sender && status->MPI_TAG == TAG && (size_t)bytes == in->bytes);
}

static inline void receive_and_judge(const struct payload *in, bool damaged)
{
    MPI_Status status;
    judge(MPI_Recv(ARGUMENTS(*in), sender, TAG, WORLD, &status), &status, in, damaged);
}

static inline void wait_and_judge(MPI_Request *request, const struct payload *in, bool damaged)
{
    MPI_Status status;
    judge(MPI_Wait(request, &status), &status, in, damaged);
}

static inline void must_succeed(MPI_Request *request)
{
    CHECK(MPI_Wait(request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}
