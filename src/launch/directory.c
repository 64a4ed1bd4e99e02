/* It lies in the job's shared file, where zeroes are its first state. Every atomic operation is
 * sequentially consistent; a meeting orders cards before their readers, and `made` a statement. */
#include "launch/directory.h"

#include "launch/job.h"
#include "util/fatal.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

enum { LARGEST_PAGE = 64 << 10, MOST_MEETINGS = 64, NAP_MICROSECONDS = 200 };

static struct directory {
    _Atomic uint64_t secret, agreed;
    _Atomic int signed_out;
    struct statement {
        _Atomic bool claimed, made;
        char text[WEFT_CAUSE_BYTES];
    } statements[WEFT_TOPICS];
    struct meeting {
        _Atomic uint64_t bits;
        _Atomic int arrived;
    } meetings[MOST_MEETINGS];
    struct entry {
        alignas(uint64_t) char cards[WEFT_CARDS][WEFT_CARD_BYTES];
        _Atomic bool published[WEFT_CARDS];
        _Atomic int copies;
    } entries[];
} *directory;

size_t weft_directory_bytes(void)
{
    return weft_round_up(sizeof *directory + (size_t)weft_job.size * sizeof(struct entry),
                         LARGEST_PAGE);
}

void weft_directory_open(void)
{
    size_t bytes = weft_directory_bytes();
    /* Unlike ftruncate, this never shortens the file. */
    if (fallocate(weft_job.shared_file, 0, (off_t)bytes - 1, 1) != 0 ||
        (directory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, weft_job.shared_file,
                          0)) == MAP_FAILED)
        weft_fatal("cannot map the job's shared memory: %s", strerror(errno));
    madvise(directory, bytes, MADV_DONTFORK);
}

void weft_directory_close(void)
{
    munmap(directory, weft_directory_bytes());
}

static uint64_t first_proposal(_Atomic uint64_t *place, uint64_t proposal)
{
    uint64_t first = 0;
    return atomic_compare_exchange_strong(place, &first, proposal) ? proposal : first;
}

uint64_t weft_directory_secret(void)
{
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        weft_fatal("cannot draw a random number for the job: %s", strerror(errno));
    return first_proposal(&directory->secret, random | 1);
}

bool weft_directory_agree(uint64_t value)
{
    return first_proposal(&directory->agreed, value) == value;
}

uint64_t weft_directory_meet_serving(uint64_t bits, void (*serve)(void))
{
    static int met;
    assert(met < MOST_MEETINGS);
    struct meeting *meeting = &directory->meetings[met++];
    atomic_fetch_or(&meeting->bits, bits);
    atomic_fetch_add(&meeting->arrived, 1);
    while (atomic_load(&meeting->arrived) < weft_job.size) {
        if (serve)
            serve();
        usleep(NAP_MICROSECONDS);
    }
    return atomic_load(&meeting->bits);
}

uint64_t weft_directory_meet(uint64_t bits)
{
    return weft_directory_meet_serving(bits, nullptr);
}

bool weft_directory_state(enum weft_topic topic, const char *text)
{
    struct statement *statement = &directory->statements[topic];
    if (atomic_load(&statement->claimed) || atomic_exchange(&statement->claimed, true))
        return false;
    snprintf(statement->text, sizeof statement->text, "%s", text);
    atomic_store(&statement->made, true);
    return true;
}

const char *weft_directory_statement(enum weft_topic topic)
{
    struct statement *statement = &directory->statements[topic];
    return atomic_load(&statement->made) ? statement->text : nullptr;
}

void weft_directory_publish(int card, const void *content, size_t bytes)
{
    memcpy(directory->entries[weft_job.rank].cards[card], content, bytes);
    atomic_store(&directory->entries[weft_job.rank].published[card], true);
}

bool weft_directory_has_card(int card, int rank)
{
    return atomic_load(&directory->entries[rank].published[card]);
}

const void *weft_directory_look_up(int card, int rank)
{
    return directory->entries[rank].cards[card];
}

void weft_directory_sign_out(void)
{
    atomic_fetch_add(&directory->signed_out, 1);
}

bool weft_directory_all_signed_out(void)
{
    return atomic_load(&directory->signed_out) == weft_job.size;
}

bool weft_directory_try_begin_copy(void)
{
    /* The first look keeps threads that poll from holding the count up. */
    if (weft_directory_failure())
        return false;
    atomic_fetch_add(&directory->entries[weft_job.rank].copies, 1);
    if (!weft_directory_failure())
        return true;
    weft_directory_end_copy();
    return false;
}

void weft_directory_end_copy(void)
{
    atomic_fetch_sub(&directory->entries[weft_job.rank].copies, 1);
}

bool weft_directory_is_copying(int rank)
{
    return atomic_load(&directory->entries[rank].copies) > 0;
}
