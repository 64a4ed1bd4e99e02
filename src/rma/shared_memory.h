/* The memory of an allocated window. Processes that share memory map one segment: first the locks
 * of each, and then their parts in the order of their ranks. */
#pragma once

#include "rma/window.h"

/* Collective, once the sizes are known. Makes those targets direct. If it fails, it fails on all.
 */
int weft_win_map(struct weft_win *win, struct weft_info *info);

/* Once no process uses the memory. Does nothing if there is none. */
void weft_win_unmap(struct weft_win *win);
