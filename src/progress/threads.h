/* The library's own threads, as WEFT_PROGRESS chooses them. */
#pragma once

void weft_progress_threads_start(void);
void weft_progress_threads_stop(void); /* does nothing a second time */

/* For those threads: whether it is time to return. */
bool weft_progress_threads_stopping(void);

/* What they run. A poller is the `index`th of `count`. */
void weft_helper_run(void);
void weft_poller_run(unsigned index, unsigned count);
