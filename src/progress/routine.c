/* The protocol is in routine.h. */
#include "progress/routine.h"

#include "progress/context.h"
#include "progress/poll.h"

struct weft_routine weft_routine_on(const struct weft_context *context,
                                    void (*resume)(struct weft_routine *, struct weft_request *))
{
    return (struct weft_routine){resume, weft_home_of(context->key.context)};
}

static void announce(unsigned lane)
{
    weft_lane_announce(lane);
    weft_pager_call(weft_shared.doorway.pager, false);
}

WEFT_NOINLINE void weft_request_return_to_routine(struct weft_request *request)
{
    unsigned lane = request->routine->lane;
    weft_race_window();
    weft_stack_push(&weft_lanes[lane].routines.inbox, &request->task.item.entry);
    announce(lane);
}

void weft_routine_handle(struct weft_endpoint *, struct weft_guard *, struct weft_item *item)
{
    struct weft_request *request = (struct weft_request *)item;
    struct weft_routine *routine = request->routine;
    request->task.has_routine = false;
    if (request->task.role == WEFT_ROLE_CALL) {
        weft_request_release(request);
        request = nullptr;
    } else {
        /* Relaxed: only routines read it, inside this guard. */
        atomic_store_explicit(&request->task.state, WEFT_REQUEST_DONE, memory_order_relaxed);
    }
    routine->resume(routine, request);
}

void weft_routines_defer(struct weft_guard *guard)
{
    announce((unsigned)(weft_container_of(guard, struct weft_lane, routines) - weft_lanes));
}

void weft_routine_defer(struct weft_routine *routine)
{
    struct weft_request *call = weft_errand_new(weft_self(), WEFT_ROLE_CALL, (struct weft_key){});
    weft_request_assign(call, routine);
    weft_request_return_to_routine(call);
}

void weft_routines_run(unsigned lane)
{
    weft_guard_nudge(weft_self(), &weft_lanes[lane].routines);
}

void weft_routines_poll(unsigned lane)
{
    weft_poll_for_test(weft_self(), weft_lane_bit(lane));
}

bool weft_routines_enter(unsigned lane)
{
    return weft_guard_enter(weft_self(), &weft_lanes[lane].routines);
}

void weft_routines_leave(unsigned lane)
{
    weft_guard_leave(weft_thread_endpoint, &weft_lanes[lane].routines);
}

void weft_routine_call(struct weft_routine *routine)
{
    unsigned lane = routine->lane;
    if (!weft_routines_enter(lane)) {
        weft_routine_defer(routine);
        weft_routines_run(lane);
        return;
    }
    routine->resume(routine, nullptr);
    weft_routines_leave(lane);
}

void weft_reminder_set(struct weft_reminder *reminder)
{
    struct weft_lane *lane = &weft_lanes[reminder->routine.lane];
    weft_chain_append(&lane->reminders, &reminder->link);
    atomic_store_explicit(&lane->has_reminders, true, memory_order_relaxed);
    announce(reminder->routine.lane);
}

void weft_reminder_clear(struct weft_reminder *reminder)
{
    struct weft_lane *lane = &weft_lanes[reminder->routine.lane];
    weft_chain_remove(&lane->reminders, &reminder->link);
    atomic_store_explicit(&lane->has_reminders, lane->reminders != nullptr, memory_order_relaxed);
}

void weft_reminders_run(unsigned lane)
{
    for (struct weft_link *link; (link = weft_lanes[lane].reminders);) {
        struct weft_routine *routine =
            &weft_container_of(link, struct weft_reminder, link)->routine;
        routine->resume(routine, nullptr);
    }
}

struct weft_request *weft_signal_create(const struct weft_context *context)
{
    struct weft_request *signal = weft_errand_new(weft_self(), WEFT_ROLE_SIGNAL, context->key);
    signal->outcome = (struct weft_outcome){.source = WEFT_ANY_SOURCE, .tag = WEFT_ANY_TAG};
    /* Relaxed: a hint. */
    atomic_store_explicit(&signal->needed_process, WEFT_NO_PROCESS, memory_order_relaxed);
    weft_request_poll_at(signal, weft_lane_bit(weft_home_of(context->key.context)));
    return signal;
}

void weft_signal_depend_on(struct weft_request *signal, const struct weft_context *context,
                           int rank)
{
    /* Relaxed: a hint. */
    atomic_store_explicit(&signal->needed_process, context->processes[rank], memory_order_relaxed);
}
