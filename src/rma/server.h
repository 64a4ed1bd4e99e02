/* The target's side of command.h. It is run by any thread that polls, the library's own too, so it
 * needs no call by the target's program. */
#pragma once

#include "rma/window.h"

struct weft_server *weft_server_start(struct weft_win *win);

/* Once no command can come. Frees it, unless the network has failed, when it returns false. */
bool weft_server_stop(struct weft_server *server);
