/* Sleeping on a word, which may lie in memory that processes share; and the clock for it. */
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

constexpr int64_t WEFT_MICROSECOND = 1000;
constexpr int64_t WEFT_MILLISECOND = 1'000'000;
constexpr int64_t WEFT_SECOND = 1'000'000'000;

static inline int64_t weft_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * WEFT_SECOND + now.tv_nsec;
}

/* Returns at once unless the word holds `expected`, and may return early. */
static inline void weft_futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t nanoseconds)
{
    struct timespec limit = {nanoseconds / WEFT_SECOND, nanoseconds % WEFT_SECOND};
    syscall(SYS_futex, word, FUTEX_WAIT, expected, &limit);
}

static inline void weft_futex_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX);
}
