/* It lies in the job's shared file, where zeroes are its first state. Every atomic operation is
 * sequentially consistent; `published` orders a card before its readers, and `failed` the cause. */
#include "launch/directory.h"

#include "launch/job.h"
#include "util/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

enum { LARGEST_PAGE = 64 << 10 };

static struct directory {
    _Atomic uint64_t secret, agreed;
    _Atomic int signed_out;
    _Atomic bool notice_claimed;
    _Atomic bool cause_claimed, failed;
    char cause[WEFT_CAUSE_BYTES];
    struct entry {
        _Alignas(uint64_t) char card[WEFT_CARD_BYTES];
        _Atomic bool published;
        _Atomic int copies;
    } entries[];
} * directory;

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
        (directory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, weft_job.shared_file,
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

bool weft_directory_claim_notice(void)
{
    return !atomic_load(&directory->notice_claimed) &&
           !atomic_exchange(&directory->notice_claimed, true);
}

void weft_directory_publish(const void *card, size_t bytes)
{
    struct entry *entry = &directory->entries[weft_job.rank];
    memcpy(entry->card, card, bytes);
    atomic_store(&entry->published, true);
}

const void *weft_directory_look_up(int rank)
{
    struct entry *entry = &directory->entries[rank];
    return atomic_load(&entry->published) ? entry->card : NULL;
}

void weft_directory_sign_out(void)
{
    atomic_fetch_add(&directory->signed_out, 1);
}

bool weft_directory_all_signed_out(void)
{
    return atomic_load(&directory->signed_out) == weft_job.size;
}

void weft_directory_announce_failure(const char *cause)
{
    if (atomic_exchange(&directory->cause_claimed, true))
        return;
    snprintf(directory->cause, sizeof directory->cause, "%s", cause);
    atomic_store(&directory->failed, true);
}

const char *weft_directory_failure(void)
{
    return atomic_load(&directory->failed) ? directory->cause : NULL;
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
