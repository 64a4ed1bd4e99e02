/* Work in several steps that goes on in the background, such as a nonblocking collective.
 *
 * A routine is resumed when it is called, and when a request that was started for it is complete.
 * Each lane has a third guard, inside which its routines run, so they need no other synchronisation
 * among themselves. Calls keep their order, as everything that is posted to a guard does.
 *
 * Whoever completes a routine's request may be inside other guards, so it only pushes the request
 * on this one's inbox, for the next poll. The request is marked as done when it is taken from
 * there. A routine may start operations, but never polls or waits. */
#pragma once

#include "progress/engine.h"
#include "util/chain.h"

struct weft_routine {
    /* `done` is now the routine's to release; it is null for a call. It may free the routine. */
    void (*resume)(struct weft_routine *routine, struct weft_request *done);
    unsigned lane;
};

/* Routines of one communicator's contexts share a guard. */
struct weft_routine weft_routine_on(const struct weft_context *context,
                                    void (*resume)(struct weft_routine *, struct weft_request *));

/* From outside any routine. Resumes it now, or leaves that to the thread that is inside. */
void weft_routine_call(struct weft_routine *routine);

/* From anywhere. Leaves the call to the next poll. */
void weft_routine_defer(struct weft_routine *routine);

/* From outside any routine. Lets the caller act as one, unless another thread is inside. */
bool weft_routines_enter(unsigned lane);
void weft_routines_leave(unsigned lane);

/* A call that waits for the next poll, and lets other calls pass it. Both are for routines. */
struct weft_reminder {
    struct weft_routine routine; /* which must clear it */
    struct weft_link link;
};

void weft_reminder_set(struct weft_reminder *reminder);
void weft_reminder_clear(struct weft_reminder *reminder);

/* From outside any routine. Makes the calls that were deferred on this lane. */
void weft_routines_run(unsigned lane);

/* Likewise. One round of progress, for a call that tests what they have done. */
void weft_routines_poll(unsigned lane);

/* As their namesakes in engine.h, on an internal context. A send also pages its destination. */
struct weft_request *weft_send_start_for(struct weft_routine *routine, struct weft_context *context,
                                         const struct weft_buffer *buffer, int destination,
                                         int tag);
WEFT_COLD struct weft_request *weft_send_start_damaged_for(struct weft_routine *routine,
                                                           struct weft_context *context,
                                                           const struct weft_buffer *buffer,
                                                           int destination, int tag);
struct weft_request *weft_receive_start_for(struct weft_routine *routine,
                                            struct weft_context *context,
                                            const struct weft_buffer *buffer, int source, int tag);

/* A request that a routine ends by weft_request_complete(). Its waiter runs the routines of this
 * context. If the network fails, so does the signal, and no routine runs again. */
struct weft_request *weft_signal_create(const struct weft_context *context);

/* A waiter that grows impatient pages this rank of the context. */
void weft_signal_depend_on(struct weft_request *signal, const struct weft_context *context,
                           int rank);

/* ---- For the engine alone ---- */

struct weft_guard;

void weft_routine_handle(struct weft_endpoint *self, struct weft_guard *guard,
                         struct weft_item *item);
void weft_routines_defer(struct weft_guard *guard);
void weft_reminders_run(unsigned lane);
