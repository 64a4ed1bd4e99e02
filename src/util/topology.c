#include "util/topology.h"

#include "util/fatal.h"

/* These would start a GPU's runtime or call a display, and sysfs tells all about the adapters. A
 * name that this hwloc lacks is refused, which does no harm. */
static void skip_other_devices(hwloc_topology_t topology)
{
    static const char *const names[] = {"cuda", "gl", "levelzero", "nvml", "opencl", "pci", "rsmi"};
    for (size_t index = 0; index < weft_length_of(names); index++)
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      names[index]);
}

static hwloc_topology_t try_load(unsigned long flags, enum hwloc_type_filter_e devices)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        weft_fatal("out of memory: cannot start hwloc");
    skip_other_devices(topology);
    if (hwloc_topology_set_flags(topology, flags | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) == 0 &&
        hwloc_topology_set_io_types_filter(topology, devices) == 0 &&
        hwloc_topology_load(topology) == 0)
        return topology;
    hwloc_topology_destroy(topology);
    return nullptr;
}

hwloc_topology_t weft_topology_try_load_all_cpus(void)
{
    return try_load(HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED, HWLOC_TYPE_FILTER_KEEP_NONE);
}

hwloc_topology_t weft_topology_load(const char *purpose)
{
    hwloc_topology_t topology = try_load(0, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if (!topology)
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
        levels += object->cpuset != nullptr;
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
