/* An operation under way. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a complete receive or probe found. A send's outcome has only its flags set, to false. */
struct weft_outcome {
    int source;
    int tag;
    size_t bytes; /* stored in the buffer; for a probe, the message's size */
    bool truncated;
    bool cancelled;
};

/* Aligned to a cache line, so the layers above may keep flags in the low bits of a pointer. */
struct weft_request {
    _Atomic uintptr_t state;
    struct weft_outcome outcome;
    uint64_t context_id;
    size_t offered; /* the message's size, if it was truncated */
};

enum { WEFT_REQUEST_DONE = 1 };

static inline bool weft_request_done(const struct weft_request *request)
{
    return atomic_load_explicit(&request->state, memory_order_acquire) == WEFT_REQUEST_DONE;
}

/* A request that its maker completes, from any thread. */
struct weft_request *weft_request_create(void);
void weft_request_complete(struct weft_request *request);

/* Gives back a complete request, from any thread. */
void weft_request_release(struct weft_request *request);

/* Gives back a request whenever it completes. */
void weft_request_abandon(struct weft_request *request);
