#include "progress/placement.h"

#include "launch/job.h"
#include "progress/seating.h"
#include "transports/shm/node.h"
#include "util/fatal.h"
#include "util/settings.h"
#include "util/topology.h"

#include <hwloc/glibc-sched.h>

enum { NAP_MICROSECONDS = 200 };

static hwloc_bitmap_t bitmap_of(hwloc_topology_t topology, const cpu_set_t *cpus)
{
    hwloc_bitmap_t bitmap = hwloc_bitmap_alloc();
    if (!bitmap)
        weft_fatal("out of memory: cannot make a set of CPUs");
    hwloc_cpuset_from_glibc_sched_affinity(topology, bitmap, cpus, sizeof *cpus);
    return bitmap;
}

/* The list may reach past the rank's binding, but not past what the system allows the process. */
static void refuse_unusable(hwloc_topology_t topology, hwloc_const_bitmap_t listed)
{
    hwloc_const_bitmap_t allowed = hwloc_topology_get_allowed_cpuset(topology);
    for (int cpu = -1; (cpu = hwloc_bitmap_next(listed, cpu)) >= 0;) {
        if (hwloc_bitmap_isset(allowed, (unsigned)cpu))
            continue;
        char list[256];
        hwloc_bitmap_list_snprintf(list, sizeof list, allowed);
        weft_fatal("WEFT_PROGRESS_CPUS names CPU %d, but this process can use only CPUs %s", cpu,
                   list);
    }
}

static void place_as_listed(hwloc_topology_t topology, int cpus[], int count)
{
    hwloc_bitmap_t listed = bitmap_of(topology, &weft_settings.progress_cpus);
    refuse_unusable(topology, listed);
    int length = hwloc_bitmap_weight(listed);
    for (int index = 0; index < count; index++) {
        cpus[index] = hwloc_bitmap_first(listed);
        for (int skip = (weft_job.rank * count + index) % length; skip > 0; skip--)
            cpus[index] = hwloc_bitmap_next(listed, cpus[index]);
    }
    hwloc_bitmap_free(listed);
}

static const cpu_set_t *await_binding(int process)
{
    const cpu_set_t *binding;
    while (!(binding = weft_shm_binding(process)))
        usleep(NAP_MICROSECONDS);
    return binding;
}

/* Every rank draws the same plan from the same facts, and takes its own part. */
static void place_by_topology(hwloc_topology_t topology, int cpus[], int count)
{
    cpu_set_t job_set = weft_job_cpus();
    hwloc_bitmap_t *bindings = weft_allocate_zeroed((size_t)weft_job.size, sizeof(hwloc_bitmap_t));
    for (int process = 0; process < weft_job.size; process++)
        bindings[process] = bitmap_of(topology, await_binding(process));
    hwloc_bitmap_t job_cpus = bitmap_of(topology, &job_set);

    struct weft_node node = {topology, job_cpus, bindings, weft_job.size};
    weft_seat_pollers(&node, weft_job.rank, cpus, count);

    hwloc_bitmap_free(job_cpus);
    for (int process = 0; process < weft_job.size; process++)
        hwloc_bitmap_free(bindings[process]);
    free((void *)bindings);
}

void weft_place_pollers(int cpus[], int count)
{
    hwloc_topology_t topology = weft_topology_load("WEFT_PROGRESS=dedicated");
    if (CPU_COUNT(&weft_settings.progress_cpus) > 0)
        place_as_listed(topology, cpus, count);
    else
        place_by_topology(topology, cpus, count);
    hwloc_topology_destroy(topology);
}
