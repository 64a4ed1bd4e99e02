#include "util/topology.h"

#include "util/fatal.h"

hwloc_topology_t weft_topology_load(const char *purpose)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0 ||
        hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
        hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) != 0 ||
        hwloc_topology_load(topology) != 0)
        weft_fatal("hwloc cannot read the machine's topology, which %s needs", purpose);
    return topology;
}

int weft_topology_distance(hwloc_obj_t object, hwloc_const_bitmap_t cpus)
{
    int levels = 0;
    /* Bridges and devices have no CPUs, and do not count. */
    for (; object; object = object->parent) {
        if (object->cpuset && hwloc_bitmap_intersects(object->cpuset, cpus))
            break;
        levels += object->cpuset != NULL;
    }
    return levels;
}

hwloc_obj_t weft_topology_next_adapter(hwloc_topology_t topology, hwloc_obj_t previous)
{
    hwloc_obj_t device = previous;
    do
        device = hwloc_get_next_osdev(topology, device);
    while (device && device->attr->osdev.type != HWLOC_OBJ_OSDEV_OPENFABRICS);
    return device;
}
