/* The blocking, nonblocking and persistent forms of a collective, and the requests of the last two.
 */
#pragma once

#include "coll/plan.h"

struct weft_form {
    MPI_Request *request; /* null in the blocking form */
    bool is_persistent;
};

/* What a thread of the program does once, on finding that a nonblocking call has ended. */
struct weft_sequel {
    void (*run)(void *state, bool has_succeeded);
    void *state;
};

/* Takes over the plan, and starts it unless it is persistent. The sequel may be all zero. */
MPI_Request weft_form_request(struct weft_plan *plan, bool is_persistent,
                              struct weft_sequel sequel);

/* These two enclose the steps, which are emitted to the result of the first. */
WEFT_INLINE struct weft_schedule *weft_form_begin(struct weft_form form, struct weft_comm *comm,
                                                  struct weft_schedule *storage)
{
    if (form.request)
        return weft_plan_begin(comm, form.is_persistent);
    weft_schedule_begin(storage, comm);
    return storage;
}

WEFT_INLINE int weft_form_end(struct weft_form form, struct weft_schedule *schedule)
{
    if (!form.request)
        return weft_schedule_end(schedule);
    *form.request = weft_form_request(schedule->plan, form.is_persistent, (struct weft_sequel){});
    return MPI_SUCCESS;
}
