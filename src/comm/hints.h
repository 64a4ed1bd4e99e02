/* The info hints of a communicator. Weft is as fast without the standard's assertions as with
 * them, so it only remembers them for the program. */
#pragma once

#include "core/comm.h"
#include "core/info.h"

/* `info` may be null. Keys and values that mean nothing here are ignored. */
void weft_comm_set_hints(struct weft_comm *comm, struct weft_info *info);

/* The caller destroys the result. */
struct weft_info *weft_comm_get_hints(struct weft_comm *comm);
