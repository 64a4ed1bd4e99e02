/* Carries the ranks' output to mpiexec's own, in whole lines. */
#pragma once

/* Before the first rank starts. */
void output_prepare(int size);

/* Returns what a new rank is to use in place of `standard` (STDOUT_FILENO or STDERR_FILENO), which
 * may be `standard` itself, or -1 with errno set. */
int output_open(int standard);

/* After the last rank has started. */
void output_start(void);

/* After the ranks have ended: waits until what they wrote is out. False if some was lost. */
bool output_finish(void);
