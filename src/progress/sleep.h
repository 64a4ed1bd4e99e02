/* Sleeping until a request is done. */
#pragma once

#include "progress/request.h"

/* Returns once one of the requests is done or doomed, or at `deadline`, or sooner if traffic makes
 * polling worthwhile again. Null entries are skipped. */
void weft_sleep_on(struct weft_endpoint *self, struct weft_request *const *requests, size_t count,
                   int64_t deadline);
