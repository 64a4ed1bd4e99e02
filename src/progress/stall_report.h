/* The text of a stall report. */
#pragma once

#include "progress/request.h"
#include "util/call_stack.h"

#include <sys/types.h>

enum { WEFT_AWAITED_SHOWN = 8 };

struct weft_awaited {
    enum weft_role role;
    struct weft_key key;
    int process; /* a send's destination, or the source of a receive that is matched */
    size_t bytes;
};

struct weft_waiter {
    int64_t began;
    pid_t thread;
    char thread_name[16];
    struct weft_call_stack stack;
    size_t count; /* of requests, of which the first few are described */
    struct weft_awaited awaited[WEFT_AWAITED_SHOWN];
};

/* Outside every guard. Prints on stderr. */
void weft_stall_report(const struct weft_waiter *waiters, size_t count);

/* A context as the program knows it. */
struct weft_context_label {
    char name[192];
    int rank; /* of the process that was asked about; negative if that is not known */
};

/* Only the layer that owns contexts can tell; it sets this before any wait. */
extern struct weft_context_label (*weft_context_labeller)(uint64_t id, int process);
