#include "tools/mpiexec/binding.h"

#include "tools/mpiexec/fail.h"
#include "util/fatal.h"

#include <glob.h>
#include <hwloc.h>
#include <stdio.h>

static hwloc_topology_t topology;
static hwloc_bitmap_t *shares; /* by rank; null if ranks are not bound */

/* The disjoint sets of CPUs that are shared out, each whole. */
struct units {
    hwloc_bitmap_t *cpus;
    size_t count;
};

/* Answers for most machines without loading the topology, which takes longer than a launch. */
static bool may_have_numa_domains(void)
{
    if (getenv("HWLOC_SYNTHETIC") || getenv("HWLOC_XMLFILE"))
        return true;
    glob_t nodes = {};
    glob("/sys/devices/system/node/node[0-9]*", GLOB_NOSORT, nullptr, &nodes);
    bool several = nodes.gl_pathc > 1;
    globfree(&nodes);
    return several;
}

/* Only CPUs that mpiexec itself may use count, as under taskset or a batch system. */
static struct units find_units(hwloc_obj_type_t type)
{
    hwloc_bitmap_t unused = hwloc_bitmap_alloc();
    must(hwloc_get_cpubind(topology, unused, HWLOC_CPUBIND_PROCESS), "read the CPU binding");
    int depth = hwloc_get_type_or_below_depth(topology, type);
    unsigned objects = hwloc_get_nbobjs_by_depth(topology, depth);
    struct units units = {weft_allocate_zeroed(objects, sizeof(hwloc_bitmap_t)), 0};
    for (unsigned i = 0; i < objects; i++) {
        hwloc_const_bitmap_t near = hwloc_get_obj_by_depth(topology, depth, i)->cpuset;
        if (!hwloc_bitmap_intersects(near, unused))
            continue;
        hwloc_bitmap_t cpus = units.cpus[units.count++] = hwloc_bitmap_alloc();
        hwloc_bitmap_and(cpus, near, unused);
        hwloc_bitmap_andnot(unused, unused, cpus);
    }
    hwloc_bitmap_free(unused);
    return units;
}

/* Otherwise binding would crowd some ranks while others had CPUs to spare. */
static bool can_share_evenly(struct units units, size_t size)
{
    for (size_t i = 1; i < units.count; i++)
        if (hwloc_bitmap_weight(units.cpus[i]) != hwloc_bitmap_weight(units.cpus[0]))
            return false;
    return units.count > 1 && (size % units.count == 0 || units.count % size == 0);
}

/* Neighbouring ranks get neighbouring units, or the same one. */
static void share_out(struct units units, size_t size)
{
    shares = weft_allocate_zeroed(size, sizeof(hwloc_bitmap_t));
    for (size_t rank = 0; rank < size; rank++) {
        size_t first = rank * units.count / size;
        shares[rank] = hwloc_bitmap_dup(units.cpus[first]);
        for (size_t i = first + 1; i < (rank + 1) * units.count / size; i++)
            hwloc_bitmap_or(shares[rank], shares[rank], units.cpus[i]);
    }
}

static void plan(enum bind_to bind_to, size_t size)
{
    static const hwloc_obj_type_t types[] = {[BIND_AUTO] = HWLOC_OBJ_NUMANODE,
                                             [BIND_HWTHREAD] = HWLOC_OBJ_PU,
                                             [BIND_CORE] = HWLOC_OBJ_CORE,
                                             [BIND_NUMA] = HWLOC_OBJ_NUMANODE,
                                             [BIND_PACKAGE] = HWLOC_OBJ_PACKAGE};
    must(hwloc_topology_init(&topology), "read the machine's topology");
    must(hwloc_topology_load(topology), "read the machine's topology");
    struct units units = find_units(types[bind_to]);
    if (bind_to == BIND_AUTO ? can_share_evenly(units, size) : units.count > 0)
        share_out(units, size);
    for (size_t i = 0; i < units.count; i++)
        hwloc_bitmap_free(units.cpus[i]);
    free(units.cpus);
}

static void report(int rank)
{
    if (!shares) {
        warnx("rank %d is not bound", rank);
        return;
    }
    char list[1024];
    hwloc_bitmap_list_snprintf(list, sizeof list, shares[rank]);
    warnx("rank %d is bound to CPUs %s", rank, list);
}

void binding_plan(const struct options *options)
{
    if (options->bind_to == BIND_AUTO ? options->size > 1 && may_have_numa_domains()
                                      : options->bind_to != BIND_NONE)
        plan(options->bind_to, (size_t)options->size);
    for (int rank = 0; options->report_bindings && rank < options->size; rank++)
        report(rank);
}

void binding_apply(int rank)
{
    if (shares && hwloc_set_cpubind(topology, shares[rank], HWLOC_CPUBIND_PROCESS) != 0)
        warn("cannot bind rank %d", rank);
}
