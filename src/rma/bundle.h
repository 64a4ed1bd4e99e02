/* Several small accesses that travel as one command, and get one answer. */
#pragma once

#include "rma/rma.h"

enum { WEFT_BUNDLE_BYTES = 4096, WEFT_BUNDLE_FETCHES = 128, WEFT_LARGEST_BUNDLED = 256 };

struct weft_bundle {
    size_t access_bytes, answer_bytes, fetch_count;
    alignas(uint64_t) char accesses[WEFT_BUNDLE_BYTES];
    char answer[WEFT_BUNDLE_BYTES];
    struct iovec results[WEFT_BUNDLE_FETCHES]; /* where the parts of the answer belong */
};

WEFT_INLINE bool weft_bundle_suits(const struct weft_rma *access)
{
    return access->target.bytes <= WEFT_LARGEST_BUNDLED && !access->target.layout &&
           !access->outgoing.layout && !access->incoming.layout;
}

/* The origin frees it. */
struct weft_bundle *weft_bundle_create(void);

/* False if it is full. It keeps a copy of the outgoing bytes. */
bool weft_bundle_add(struct weft_bundle *bundle, const struct weft_rma *access);

/* At the target, on the window at `base`. */
void weft_bundle_perform(struct weft_buffer accesses, char *answer, char *base,
                         struct weft_win_locks *locks);

/* At the origin, once `answer` has come. */
void weft_bundle_deliver(const struct weft_bundle *bundle);
