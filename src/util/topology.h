/* The machine's CPUs and network adapters, as hwloc sees them. */
#pragma once

#include <hwloc.h>

/* With the devices. Ends the process on failure, saying that `purpose` needs it. */
hwloc_topology_t weft_topology_load(const char *purpose);

/* Without the devices, but with the CPUs that this process may not use. Null on failure. */
hwloc_topology_t weft_topology_try_load_all_cpus(void);

/* The levels of the tree from a CPU or a device up to the first that has one of `cpus`. */
int weft_topology_distance(hwloc_obj_t object, hwloc_const_bitmap_t cpus);

/* The InfiniBand, RoCE or Omni-Path adapter after `previous`, or after null the first. */
hwloc_obj_t weft_topology_next_adapter(hwloc_topology_t topology, hwloc_obj_t previous);
