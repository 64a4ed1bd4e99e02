/* A plan belongs to the program's thread until it is started, then to its routine, and again to the
 * program once the signal is complete. The routine takes the steps with the functions of a blocking
 * schedule, but comes to a fence only when that has nothing to wait for. */
#include "coll/plan.h"

#include "progress/routine.h"
#include "util/fatal.h"

#include <stdlib.h>

/* Calls that are under way at once may advance in any order, so each has a tag of its own. */
enum { FIRST_TAG = -16, TAGS_OF_A_FORM = 1 << 29 };

enum { INLINE_STEPS = 8 };

struct weft_plan {
    struct weft_routine routine;
    struct weft_comm *comm;
    struct weft_op *op; /* with `datatype`, of every step that combines; or null */
    struct weft_datatype *datatype;
    struct weft_step *steps;
    size_t count, capacity;

    struct weft_request *signal;
    size_t next;
    unsigned sends_left, receives_left;

    struct weft_step first_steps[INLINE_STEPS];
    struct weft_schedule schedule;
};

/* ---- Storing ---- */

static WEFT_NOINLINE void grow(struct weft_plan *plan)
{
    bool is_inline = plan->steps == plan->first_steps;
    plan->capacity *= 2;
    plan->steps =
        weft_reallocate(is_inline ? nullptr : plan->steps, plan->capacity, sizeof *plan->steps);
    if (is_inline)
        memcpy(plan->steps, plan->first_steps, sizeof plan->first_steps);
}

struct weft_step *weft_plan_add(struct weft_plan *plan, enum weft_step_kind kind,
                                const struct weft_buffer *buffer)
{
    if (plan->count == plan->capacity)
        grow(plan);
    struct weft_step *step = &plan->steps[plan->count++];
    step->kind = kind;
    step->buffer = buffer ? *buffer : (struct weft_buffer){};
    if (step->buffer.layout)
        weft_layout_retain(step->buffer.layout);
    return step;
}

void weft_plan_add_copy(struct weft_plan *plan, enum weft_step_kind kind, struct weft_buffer to,
                        struct weft_buffer from)
{
    weft_plan_add(plan, kind, &to)->from = from;
    weft_layout_retain(from.layout);
}

void weft_plan_add_combine(struct weft_plan *plan, struct weft_op *op,
                           struct weft_datatype *datatype, struct weft_operands operands)
{
    weft_plan_add(plan, WEFT_STEP_COMBINE, nullptr)->operands = operands;
    if (!plan->op) {
        weft_op_retain(plan->op = op);
        weft_datatype_retain(plan->datatype = datatype);
    }
}

bool weft_plan_sends_from(const struct weft_plan *plan, struct weft_buffer buffer)
{
    for (size_t end = plan->count; end > 0 && plan->steps[end - 1].kind != WEFT_STEP_FENCE; end--) {
        const struct weft_step *step = &plan->steps[end - 1];
        if (step->kind == WEFT_STEP_SEND && step->buffer.base == buffer.base)
            return true;
    }
    return false;
}

/* ---- Running ---- */

static void send(struct weft_plan *plan, const struct weft_step *step)
{
    struct weft_schedule *schedule = &plan->schedule;
    struct weft_request *request =
        (schedule->error == WEFT_ERR_DAMAGED ? weft_send_start_damaged_for : weft_send_start_for)(
            &plan->routine, plan->comm->internal, &step->buffer, step->peer, schedule->tag);
    weft_schedule_add_send(schedule, request);
    if (request) {
        plan->sends_left++;
        weft_signal_depend_on(plan->signal, plan->comm->internal, step->peer);
    }
}

static void receive(struct weft_plan *plan, const struct weft_step *step)
{
    struct weft_request *request = weft_receive_start_for(
        &plan->routine, plan->comm->internal, &step->buffer, step->peer, plan->schedule.tag);
    weft_schedule_add_receive(&plan->schedule, request, step->least_bytes);
    plan->receives_left++;
    weft_signal_depend_on(plan->signal, plan->comm->internal, step->peer);
}

static bool is_sending_from(const struct weft_schedule *schedule, struct weft_buffer buffer)
{
    for (unsigned index = 0; index < schedule->send_count; index++)
        if (schedule->sends[index]->buffer.base == buffer.base &&
            !weft_request_done(schedule->sends[index]))
            return true;
    return false;
}

/* False if it must wait. */
static bool take_step(struct weft_plan *plan, const struct weft_step *step)
{
    struct weft_schedule *schedule = &plan->schedule;
    const struct weft_operands *operands = &step->operands;
    switch (step->kind) {
    case WEFT_STEP_SEND:
        send(plan, step);
        break;
    case WEFT_STEP_RECEIVE:
        receive(plan, step);
        break;
    case WEFT_STEP_COPY:
        weft_schedule_copy(schedule, step->buffer, step->from);
        break;
    case WEFT_STEP_COPY_UP_TO:
        weft_schedule_copy_up_to(schedule, step->buffer, step->from);
        break;
    case WEFT_STEP_COMBINE:
        weft_schedule_combine(schedule, plan->op, plan->datatype, operands->left, operands->right,
                              operands->result, operands->count);
        break;
    case WEFT_STEP_FENCE:
        if (plan->receives_left > 0 || plan->sends_left > 0)
            return false;
        weft_schedule_fence(schedule);
        break;
    case WEFT_STEP_FENCE_RECEIVES:
        if (plan->receives_left > 0)
            return false;
        weft_schedule_fence_receives(schedule);
        break;
    case WEFT_STEP_FENCE_SENDS_FROM:
        if (is_sending_from(schedule, step->buffer))
            return false;
        weft_schedule_fence_sends_from(schedule, step->buffer);
    }
    return true;
}

static void resume(struct weft_routine *routine, struct weft_request *done)
{
    struct weft_plan *plan = weft_container_of(routine, struct weft_plan, routine);
    if (done)
        --*(done->task.role == WEFT_ROLE_SEND ? &plan->sends_left : &plan->receives_left);
    for (; plan->next < plan->count; plan->next++)
        if (!take_step(plan, &plan->steps[plan->next]))
            return;
    weft_request_complete(plan->signal);
}

/* ---- For the program's threads ---- */

struct weft_schedule *weft_plan_begin(struct weft_comm *comm, bool is_persistent)
{
    struct weft_plan *plan = weft_allocate(sizeof *plan);
    plan->routine = weft_routine_on(comm->internal, resume);
    weft_comm_retain(plan->comm = comm);
    plan->op = nullptr;
    plan->steps = plan->first_steps;
    plan->count = 0;
    plan->capacity = INLINE_STEPS;

    unsigned serial = is_persistent ? comm->persistent_calls++ : comm->nonblocking_calls++;
    weft_schedule_begin(&plan->schedule, comm);
    plan->schedule.tag = FIRST_TAG - (int)(serial % TAGS_OF_A_FORM * 2 + is_persistent);
    plan->schedule.plan = plan;
    return &plan->schedule;
}

struct weft_request *weft_plan_start(struct weft_plan *plan)
{
    if (plan->schedule.plan)
        weft_schedule_fence(&plan->schedule);
    plan->schedule.plan = nullptr;
    plan->schedule.error = MPI_SUCCESS;
    plan->next = 0;
    plan->sends_left = plan->receives_left = 0;
    struct weft_request *signal = plan->signal = weft_signal_create(plan->comm->context);
    weft_routine_call(&plan->routine);
    return signal;
}

int weft_plan_result(const struct weft_plan *plan, const struct weft_request *signal)
{
    if (signal->outcome.fault)
        return weft_error_check_network(plan->comm->id);
    return plan->schedule.error ? weft_schedule_explain(&plan->schedule) : MPI_SUCCESS;
}

void weft_plan_free(struct weft_plan *plan)
{
    for (size_t index = 0; index < plan->count; index++) {
        const struct weft_step *step = &plan->steps[index];
        if (step->buffer.layout)
            weft_layout_release(step->buffer.layout);
        if (step->kind == WEFT_STEP_COPY || step->kind == WEFT_STEP_COPY_UP_TO)
            weft_layout_release(step->from.layout);
    }
    if (plan->op) {
        weft_op_release(plan->op);
        weft_datatype_release(plan->datatype);
    }
    if (plan->steps != plan->first_steps)
        free(plan->steps);
    weft_workspace_release(&plan->schedule.workspace);
    weft_comm_release(plan->comm);
    free(plan);
}
