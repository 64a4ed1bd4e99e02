/* What the engine keeps for one thread. It is made on the thread's first call, and passes to a
 * later thread once this one has ended. Endpoints are never freed, so any thread may hold a pointer
 * to one. Only the fields marked as shared are touched by other threads. */
#pragma once

#include "progress/habit.h"
#include "progress/pool.h"
#include "transports/transport.h"

enum { WEFT_GUARDS = 3 * WEFT_LANES, WEFT_OUTLET_CACHE = 256 };

/* Size classes for the blocks that hold messages: 128, 256 and 512 bytes. */
enum { WEFT_BLOCK_CLASSES = 3, WEFT_SMALLEST_BLOCK = 128 };

struct weft_endpoint {
    uint32_t mark;                  /* what a guard's state holds while this endpoint owns it */
    _Atomic bool busy[WEFT_GUARDS]; /* shared: see guard.h */
    uint64_t owned[3];              /* a bit for each guard that it may still own */

    unsigned polls;
    bool watching;       /* see sleep.c */
    bool kept_out;       /* of a lane with a backlog: see weft_poll_unfinished() */
    bool leaves_fetches; /* see helper.c */
    int64_t sweep_time;
    struct weft_habit habit;
    int64_t spin_nanoseconds;
    long core_losses; /* these three: see wait.c */
    unsigned lone_waits;
    bool gets_core_back;
    uint64_t last_stamp;
    int64_t unreported_bytes; /* see flow.h */

    struct weft_request *oldest_abandoned, *newest_abandoned;
    struct weft_pool requests;
    struct weft_pool blocks[WEFT_BLOCK_CLASSES];
    struct weft_outlet *outlets[WEFT_OUTLET_CACHE];

    /* Each lane's heartbeat when this thread last looked, and when that was. */
    uint32_t beats[WEFT_LANES];
    int64_t beats_time;

    /* Shared: see sleep.c. */
    alignas(2 * WEFT_CACHE_LINE) ck_stack_t completions;
    _Atomic uint32_t alarm;
    _Atomic bool asleep;

    _Atomic bool in_use;
    struct weft_endpoint *next; /* in the list of all, which only grows at its head */
};

extern thread_local struct weft_endpoint *weft_thread_endpoint;

struct weft_endpoint *weft_endpoint_attach(void);

WEFT_INLINE struct weft_endpoint *weft_self(void)
{
    struct weft_endpoint *self = weft_thread_endpoint;
    return weft_likely(self) ? self : weft_endpoint_attach();
}

struct weft_endpoint *weft_endpoints(void);

void weft_endpoints_start(void);
void weft_endpoints_stop(void);
