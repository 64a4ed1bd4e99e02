/* What an origin sends to a target that it cannot reach directly. These are ordinary messages on
 * the window's internal context, so they work on every transport, and large ones move as any large
 * message does: by a single copy on one node, and by RDMA between nodes.
 *
 * A command is followed by the target's layout, if it has one, and by the outgoing bytes, unless
 * they came with it. It may be answered: by the incoming bytes, or by a verdict. The server takes
 * each origin's commands in order, so a verdict tells that all before it have taken effect. */
#pragma once

#include "rma/rma.h"

enum { WEFT_TAG_COMMAND = -4, WEFT_TAG_POSTED = -5, WEFT_TAG_COMPLETED = -6 };

enum { WEFT_COMMAND_PAYLOAD = 256 };

/* After those of enum weft_rma_kind. Each but the first gets a verdict. */
enum {
    WEFT_COMMAND_BUNDLE = WEFT_RMA_UPDATE + 1, /* `bytes` is the size of its answer */
    WEFT_COMMAND_FLUSH,
    WEFT_COMMAND_LOCK,
    WEFT_COMMAND_UNLOCK,
    WEFT_COMMAND_RETRY_LOCKS,
};

enum {
    WEFT_COMMAND_FETCHES = 1,
    WEFT_COMMAND_HAS_PAYLOAD = 2,
    WEFT_COMMAND_EXCLUSIVE = 4,
    WEFT_COMMAND_INSISTS = 8,
};

struct weft_action {
    uint8_t kind, flags;
    /* Slots among the predefined ones. The operator of a swap is MPI_OP_NULL's. */
    uint8_t op, basic;
};

WEFT_INLINE struct weft_action weft_action_of(const struct weft_rma *access)
{
    struct weft_action action = {access->kind, access->fetches ? WEFT_COMMAND_FETCHES : 0, 0, 0};
    if (access->kind == WEFT_RMA_UPDATE) {
        action.op = access->update.op ? (uint8_t)(access->update.op - weft_predefined_ops) : 0;
        action.basic = (uint8_t)(access->update.basic - weft_predefined_datatypes);
    }
    return action;
}

/* With no buffers yet. */
WEFT_INLINE struct weft_rma weft_action_access(struct weft_action action)
{
    return (struct weft_rma){.kind = action.kind,
                             .fetches = action.flags & WEFT_COMMAND_FETCHES,
                             .update = {action.op ? &weft_predefined_ops[action.op] : nullptr,
                                        &weft_predefined_datatypes[action.basic]}};
}

struct weft_command {
    struct weft_action action;
    uint32_t serial;
    int64_t offset;
    uint64_t bytes, outgoing_bytes, layout_bytes;
    char payload[WEFT_COMMAND_PAYLOAD];
};

enum { WEFT_COMMAND_HEAD = offsetof(struct weft_command, payload) };

enum weft_command_part { WEFT_PART_LAYOUT, WEFT_PART_OUTGOING, WEFT_PART_ANSWER };

static inline int weft_command_tag(const struct weft_command *command, enum weft_command_part part)
{
    return (int)((command->serial << 2 | part) & INT32_MAX);
}

/* An access that has gone wrong. */
struct weft_rma_fault {
    int32_t kind; /* an enum weft_fault */
    int32_t rank; /* of the target */
    int64_t offset;
    uint64_t bytes;
};

struct weft_verdict {
    struct weft_rma_fault fault; /* the first since the last verdict */
    uint64_t is_granted;
};

static inline void weft_rma_fault_keep_first(struct weft_rma_fault *kept,
                                             struct weft_rma_fault fault)
{
    if (!kept->kind)
        *kept = fault;
}
