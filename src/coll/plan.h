/* A stored schedule, for the nonblocking and persistent collectives. It runs as a routine, so any
 * thread that polls may take it a step further. */
#pragma once

#include "coll/schedule.h"

/* Collective, but it sends nothing. The steps are emitted to the result, whose `plan` has them. */
struct weft_schedule *weft_plan_begin(struct weft_comm *comm, bool is_persistent);

/* After the last step has been emitted, or the last run has ended. Returns the run's signal, which
 * the caller releases. */
struct weft_request *weft_plan_start(struct weft_plan *plan);

/* The error class of the run that has ended with this signal. */
int weft_plan_result(const struct weft_plan *plan, const struct weft_request *signal);

void weft_plan_free(struct weft_plan *plan);
