/* The steps of a schedule, as a plan stores them. */
#pragma once

#include "op/op.h"

struct weft_plan;

enum weft_step_kind {
    WEFT_STEP_SEND,
    WEFT_STEP_RECEIVE,
    WEFT_STEP_COPY,
    WEFT_STEP_COPY_UP_TO,
    WEFT_STEP_COMBINE,
    WEFT_STEP_FENCE,
    WEFT_STEP_FENCE_RECEIVES,
    WEFT_STEP_FENCE_SENDS_FROM,
};

struct weft_operands {
    const void *left, *right;
    void *result;
    MPI_Count count;
};

struct weft_step {
    enum weft_step_kind kind;
    int peer; /* among the communicator's members */
    struct weft_buffer buffer;
    union {
        size_t least_bytes;
        struct weft_buffer from;
        struct weft_operands operands;
    };
};

/* The plan retains the layouts, the operator and the datatype. `buffer` may be null. The result
 * lasts until the next step is added. */
struct weft_step *weft_plan_add(struct weft_plan *plan, enum weft_step_kind kind,
                                const struct weft_buffer *buffer);
void weft_plan_add_copy(struct weft_plan *plan, enum weft_step_kind kind, struct weft_buffer to,
                        struct weft_buffer from);
void weft_plan_add_combine(struct weft_plan *plan, struct weft_op *op,
                           struct weft_datatype *datatype, struct weft_operands operands);

/* Whether a send from this very buffer may be under way after the steps so far. */
bool weft_plan_sends_from(const struct weft_plan *plan, struct weft_buffer buffer);
