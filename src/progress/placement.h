/* Where this rank's pollers run. */
#pragma once

enum { WEFT_NO_CPU = -1 };

/* Gives each a CPU, or WEFT_NO_CPU if nothing is known of the machine. It reads the topology, and
 * unless WEFT_PROGRESS_CPUS is set, it waits until every rank of the node has started. */
void weft_place_pollers(int cpus[], int count);
