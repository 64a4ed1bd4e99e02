/* The steps that collective algorithms are written in.
 *
 * Steps take effect in the order they are emitted. A copy or a combine is over before the next
 * step begins; a send or a receive only starts, and is over at the next fence. Between two fences
 * there are at most WEFT_SCHEDULE_WIDTH sends and as many receives.
 *
 * An algorithm never looks at the data that its steps move, nor at whether they failed. The steps
 * thus depend on the call's arguments alone, and mean the same if they are stored and run later.
 * A schedule either runs each step as it is emitted, or stores it in a plan. After an error it goes
 * on to the end, so that no other rank is left waiting, and then reports the first one, unless the
 * network failed or a message was damaged. Damage marks every later send, so that it reaches no
 * rank unnoticed. */
#pragma once

#include "coll/step.h"
#include "coll/workspace.h"
#include "core/comm.h"
#include "core/error.h"
#include "op/op.h"
#include "progress/engine.h"
#include "transports/net/hold.h"

#include <assert.h>
#include <mpi.h>

enum { WEFT_SCHEDULE_WIDTH = 16 };

/* One tag serves every blocking call: all ranks make the same calls in the same order, and the
 * messages between two ranks do not overtake each other. */
enum { WEFT_SCHEDULE_TAG = -3 };

struct weft_schedule_receive {
    struct weft_request *request;
    size_t least_bytes;
};

struct weft_schedule {
    int rank;
    int size;
    int node_size; /* as in struct weft_comm */

    /* The algorithms use nothing below. */
    int first, stride; /* where its ranks are among the communicator's members */
    bool is_compact;
    int tag;
    const struct weft_comm *comm;
    struct weft_plan *plan; /* that takes the steps, or null */

    int error;
    struct weft_mishap {
        int source; /* among the members */
        size_t offered, expected;
    } mishap;

    unsigned send_count, receive_count, width;
    struct weft_request **sends;
    struct weft_schedule_receive *receives;
    struct weft_request *narrow_sends[WEFT_SCHEDULE_WIDTH];
    struct weft_schedule_receive narrow_receives[WEFT_SCHEDULE_WIDTH];
    struct weft_workspace workspace;
};

WEFT_COLD void weft_schedule_report_mismatch(struct weft_schedule *schedule,
                                             struct weft_mishap mishap);

WEFT_COLD void weft_schedule_report_fault(struct weft_schedule *schedule,
                                          const struct weft_request *request);

/* Records the cause of the schedule's error for this thread, and returns its class. */
WEFT_COLD int weft_schedule_explain(const struct weft_schedule *schedule);

WEFT_INLINE void weft_schedule_finish_send(struct weft_schedule *schedule,
                                           struct weft_request *request)
{
    if (!weft_request_done(request))
        weft_request_wait(request);
    if (weft_unlikely(request->outcome.fault))
        weft_schedule_report_fault(schedule, request);
    weft_request_release(request);
}

/* Its ranks are the communicator's members: in an intercommunicator, those of both groups. */
WEFT_INLINE void weft_schedule_keep_all(struct weft_schedule *schedule)
{
    const struct weft_comm *comm = schedule->comm;
    schedule->rank = comm->members->rank;
    schedule->size = comm->members->size;
    schedule->node_size = comm->node_size;
    schedule->first = 0;
    schedule->stride = 1;
    schedule->is_compact = comm->is_compact;
}

WEFT_INLINE void weft_schedule_begin(struct weft_schedule *schedule, const struct weft_comm *comm)
{
    schedule->comm = comm;
    weft_schedule_keep_all(schedule);
    schedule->tag = WEFT_SCHEDULE_TAG;
    schedule->plan = nullptr;
    schedule->error = MPI_SUCCESS;
    schedule->send_count = 0;
    schedule->receive_count = 0;
    schedule->width = WEFT_SCHEDULE_WIDTH;
    schedule->sends = schedule->narrow_sends;
    schedule->receives = schedule->narrow_receives;
    weft_workspace_init(&schedule->workspace);
}

/* Whether one round of messages between all ranks beats several of fewer. Among a few ranks of one
 * node a message costs little, and a round much: all the more if they take turns on a core. */
WEFT_INLINE bool weft_schedule_prefers_one_round(const struct weft_schedule *schedule, size_t bytes)
{
    enum { MOST_BYTES = 512 };
    return schedule->is_compact && bytes <= MOST_BYTES;
}

/* From here on, its ranks are those of the local group. */
static inline void weft_schedule_keep_local(struct weft_schedule *schedule)
{
    schedule->rank = schedule->comm->rank;
    schedule->size = schedule->comm->size;
    schedule->first = schedule->comm->first;
}

/* Both are fences, for a communicator with a `node_size`. From here on, the schedule's ranks are
 * those of this node, or of this rank's row: the ranks that have its place on their own nodes. */
void weft_schedule_keep_node(struct weft_schedule *schedule);
void weft_schedule_keep_row(struct weft_schedule *schedule);

/* How a step names this rank of the remote group. */
static inline int weft_schedule_remote(const struct weft_schedule *schedule, int rank)
{
    return schedule->comm->first_peer + rank - schedule->first;
}

/* Before the first step: allows so many sends, and as many receives, between two fences. */
void weft_schedule_widen(struct weft_schedule *schedule, unsigned width);

/* `request` is null if the send is complete. */
WEFT_INLINE void weft_schedule_add_send(struct weft_schedule *schedule,
                                        struct weft_request *request)
{
    if (request) {
        assert(schedule->send_count < schedule->width);
        schedule->sends[schedule->send_count++] = request;
    }
}

WEFT_INLINE void weft_schedule_add_receive(struct weft_schedule *schedule,
                                           struct weft_request *request, size_t least_bytes)
{
    assert(schedule->receive_count < schedule->width);
    schedule->receives[schedule->receive_count++] =
        (struct weft_schedule_receive){request, least_bytes};
}

WEFT_INLINE void weft_schedule_send(struct weft_schedule *schedule, struct weft_buffer buffer,
                                    int destination)
{
    struct weft_context *context = schedule->comm->internal;
    int peer = schedule->first + destination * schedule->stride;
    if (schedule->plan)
        weft_plan_add(schedule->plan, WEFT_STEP_SEND, &buffer)->peer = peer;
    else if (weft_unlikely(schedule->error == WEFT_ERR_DAMAGED))
        weft_schedule_add_send(schedule,
                               weft_send_start_damaged(context, &buffer, peer, schedule->tag));
    else
        weft_schedule_add_send(schedule, weft_send_start(context, &buffer, peer, schedule->tag));
}

/* A message of fewer than `least_bytes` is an error, as is one that does not fit. */
WEFT_INLINE void weft_schedule_receive_at_least(struct weft_schedule *schedule,
                                                struct weft_buffer buffer, int source,
                                                size_t least_bytes)
{
    int peer = schedule->first + source * schedule->stride;
    if (schedule->plan) {
        struct weft_step *step = weft_plan_add(schedule->plan, WEFT_STEP_RECEIVE, &buffer);
        step->peer = peer;
        step->least_bytes = least_bytes;
        return;
    }
    weft_schedule_add_receive(
        schedule, weft_receive_start(schedule->comm->internal, &buffer, peer, schedule->tag),
        least_bytes);
}

/* For data that is combined or passed on, where a gap would spread. */
WEFT_INLINE void weft_schedule_receive(struct weft_schedule *schedule, struct weft_buffer buffer,
                                       int source)
{
    weft_schedule_receive_at_least(schedule, buffer, source, buffer.bytes);
}

/* For data that has reached its goal. Programs often pass more room than they need there. */
WEFT_INLINE void weft_schedule_receive_up_to(struct weft_schedule *schedule,
                                             struct weft_buffer buffer, int source)
{
    weft_schedule_receive_at_least(schedule, buffer, source, 0);
}

/* A message from this rank to itself, with the two rules of the receives. */
void weft_schedule_copy(struct weft_schedule *schedule, struct weft_buffer to,
                        struct weft_buffer from);
void weft_schedule_copy_up_to(struct weft_schedule *schedule, struct weft_buffer to,
                              struct weft_buffer from);

/* `result` is one of the operands, or overlaps neither. */
WEFT_INLINE void weft_schedule_combine(struct weft_schedule *schedule, struct weft_op *op,
                                       struct weft_datatype *datatype, const void *left,
                                       const void *right, void *result, MPI_Count count)
{
    if (schedule->plan)
        weft_plan_add_combine(schedule->plan, op, datatype,
                              (struct weft_operands){left, right, result, count});
    /* The program's function must not get operands that never came. */
    else if (count > 0 && schedule->error != MPI_ERR_PROC_ABORTED)
        weft_op_combine(op, datatype, left, right, result, count);
}

/* A fence for the receives alone. The buffers of the sends may then be read, but not written. */
WEFT_INLINE void weft_schedule_fence_receives(struct weft_schedule *schedule)
{
    if (schedule->plan)
        weft_plan_add(schedule->plan, WEFT_STEP_FENCE_RECEIVES, nullptr);
    for (unsigned i = 0; i < schedule->receive_count; i++) {
        struct weft_request *request = schedule->receives[i].request;
        const struct weft_outcome *outcome = &request->outcome;
        size_t least_bytes = schedule->receives[i].least_bytes;
        if (!weft_request_done(request))
            weft_request_wait(request);
        if (weft_unlikely(outcome->fault))
            weft_schedule_report_fault(schedule, request);
        else if (weft_unlikely(outcome->bytes < least_bytes))
            weft_schedule_report_mismatch(
                schedule, (struct weft_mishap){outcome->source, outcome->bytes, least_bytes});
        weft_request_release(request);
    }
    schedule->receive_count = 0;
}

/* A fence for the sends from this very buffer. */
void weft_schedule_fence_sends_from(struct weft_schedule *schedule, struct weft_buffer buffer);

/* Receives items from `source` and combines them with `own`, the lower rank's on the left, as they
 * arrive. It is a fence for the receives. Returns false, having done nothing, where the caller must
 * use separate steps to the same effect. */
bool weft_schedule_try_absorb(struct weft_schedule *schedule, struct weft_op *op,
                              struct weft_datatype *datatype, const void *own,
                              struct weft_buffer result, int source);

WEFT_INLINE void weft_schedule_fence(struct weft_schedule *schedule)
{
    if (schedule->plan) {
        weft_plan_add(schedule->plan, WEFT_STEP_FENCE, nullptr);
        return;
    }
    weft_schedule_fence_receives(schedule);
    while (schedule->send_count > 0)
        weft_schedule_finish_send(schedule, schedule->sends[--schedule->send_count]);
}

/* For a loop that sends to and receives from many peers: call it after each, with their number. */
WEFT_INLINE void weft_schedule_fence_if_full(struct weft_schedule *schedule, int peers_so_far)
{
    if (peers_so_far % WEFT_SCHEDULE_WIDTH == 0)
        weft_schedule_fence(schedule);
}

/* Memory that lasts as long as the schedule. */
WEFT_INLINE void *weft_schedule_scratch(struct weft_schedule *schedule, size_t bytes)
{
    return weft_workspace_take(&schedule->workspace, bytes);
}

/* Not for a plan's. Implies a fence, and returns an MPI error class. */
WEFT_INLINE int weft_schedule_end(struct weft_schedule *schedule)
{
    weft_schedule_fence(schedule);
    weft_holds_release_own();
    weft_workspace_release(&schedule->workspace);
    return weft_unlikely(schedule->error) ? weft_schedule_explain(schedule) : MPI_SUCCESS;
}

/* The rank `distance` places up or down the ring; the distance is at most the size. */
WEFT_INLINE int weft_rank_after(const struct weft_schedule *schedule, int rank, int distance)
{
    int to_end = schedule->size - rank;
    return distance < to_end ? rank + distance : distance - to_end;
}

WEFT_INLINE int weft_rank_before(const struct weft_schedule *schedule, int rank, int distance)
{
    return distance <= rank ? rank - distance : rank - distance + schedule->size;
}
