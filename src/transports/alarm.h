/* A word that one thread sleeps on, and any thread of the node may sound. The sleeper reads the
 * count before it looks for a reason to stay awake, so no sounding is lost.
 *
 * It is a futex, unless the sleeper must wait for a descriptor too. Then it is sounded by a
 * datagram to a socket, where the datagram stays until the sleeper has woken. */
#pragma once

#include "util/futex.h"

#include <stddef.h>

struct weft_alarm {
    _Atomic uint32_t count;
    _Atomic uint64_t socket_name; /* zero for a futex; set before anybody sleeps */
    int socket;                   /* in the sleeper's process */
};

/* Sequentially consistent: pairs with weft_alarm_sound(). */
static inline uint32_t weft_alarm_count(struct weft_alarm *alarm)
{
    return atomic_load(&alarm->count);
}

void weft_alarm_sound(struct weft_alarm *alarm);

/* Returns at once unless the count is `seen`, and may return early. */
static inline void weft_alarm_wait(struct weft_alarm *alarm, uint32_t seen, int64_t nanoseconds)
{
    weft_futex_wait(&alarm->count, seen, nanoseconds);
}

/* From here on, only weft_alarm_wait_with() may be used on it. */
void weft_alarm_open_socket(struct weft_alarm *alarm);
void weft_alarm_close_socket(struct weft_alarm *alarm);

/* Also returns once a descriptor can be read, with a bit for each that can. One that is negative
 * never can. */
unsigned weft_alarm_wait_with(struct weft_alarm *alarm, uint32_t seen, int64_t nanoseconds,
                              const int descriptors[], size_t count);
