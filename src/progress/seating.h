/* Choosing CPUs for the pollers of all of a node's ranks. The result depends on nothing but the
 * arguments. */
#pragma once

#include "progress/placement.h"

#include <hwloc.h>

struct weft_node {
    hwloc_topology_t topology;
    hwloc_const_bitmap_t job_cpus;  /* those in no rank's binding are spare */
    const hwloc_bitmap_t *bindings; /* of each rank */
    int ranks;
};

/* Every rank has `count` pollers. Gives the CPUs of one rank's, or WEFT_NO_CPU for each. */
void weft_seat_pollers(const struct weft_node *node, int rank, int cpus[], int count);
