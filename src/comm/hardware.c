#include "comm/hardware.h"

#include "coll/coll.h"
#include "comm/create.h"
#include "launch/job.h"
#include "util/fatal.h"
#include "util/topology.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SCHEME "hwloc://"

static const char resource_key[] = "mpi_hw_resource_type";

static const struct {
    hwloc_obj_type_t type;
    const char *name;
} levels[WEFT_HARDWARE_LEVELS] = {
    {HWLOC_OBJ_MACHINE, SCHEME "Machine"},
    {HWLOC_OBJ_PACKAGE, SCHEME "Package"},
    {HWLOC_OBJ_NUMANODE, SCHEME "NUMANode"},
    {HWLOC_OBJ_DIE, SCHEME "Die"},
    {HWLOC_OBJ_L3CACHE, SCHEME "L3Cache"},
    {HWLOC_OBJ_L2CACHE, SCHEME "L2Cache"},
    {HWLOC_OBJ_L1CACHE, SCHEME "L1Cache"},
    {HWLOC_OBJ_CORE, SCHEME "Core"},
    {HWLOC_OBJ_PU, SCHEME "PU"},
};

const char *weft_hardware_name(int level)
{
    return levels[level].name;
}

/* A unit is known by its first processor, a number on which all processes of a node agree. */
static int find_unit(hwloc_topology_t topology, hwloc_obj_type_t type, hwloc_const_cpuset_t binding)
{
    for (hwloc_obj_t unit = nullptr; (unit = hwloc_get_next_obj_by_type(topology, type, unit));)
        if (hwloc_bitmap_isincluded(binding, unit->cpuset))
            return hwloc_bitmap_first(unit->cpuset);
    return MPI_UNDEFINED;
}

struct weft_place weft_place_find(void)
{
    hwloc_cpuset_t binding = hwloc_bitmap_alloc();
    if (!binding)
        weft_fatal("out of memory: cannot start hwloc");
    hwloc_topology_t topology = weft_topology_try_load_all_cpus();
    bool known = topology && hwloc_get_cpubind(topology, binding, HWLOC_CPUBIND_PROCESS) == 0;

    struct weft_place place = {};
    for (int level = 0; level < WEFT_HARDWARE_LEVELS; level++) {
        hwloc_obj_type_t type = levels[level].type;
        place.exists[level] = known && hwloc_get_nbobjs_by_type(topology, type) > 0;
        place.unit[level] = known ? find_unit(topology, type, binding) : MPI_UNDEFINED;
    }
    if (topology)
        hwloc_topology_destroy(topology);
    hwloc_bitmap_free(binding);
    return place;
}

int weft_comm_split_by_node(struct weft_comm *parent, int key, struct weft_comm **made)
{
    return weft_comm_split(parent, weft_job_node_of(weft_job.rank), key, made);
}

int weft_comm_split_guided(struct weft_comm *parent, int key, struct weft_info *info,
                           struct weft_comm **made)
{
    char name[MPI_MAX_INFO_VAL] = "";
    weft_info_get(info, resource_key, name);
    if (strcmp(name, "mpi_shared_memory") == 0)
        return weft_comm_split_by_node(parent, key, made);
    int color = MPI_UNDEFINED;
    for (int level = 0; level < WEFT_HARDWARE_LEVELS; level++) {
        const char *full = levels[level].name;
        if (strcasecmp(name, full) == 0 || strcasecmp(name, full + strlen(SCHEME)) == 0)
            color = weft_place_find().unit[level];
    }
    return weft_comm_split(parent, color, key, made);
}

/* WEFT_HARDWARE_LEVELS if the places agree at every level. */
static int find_parting_level(const struct weft_place *places, int count)
{
    for (int level = 0; level < WEFT_HARDWARE_LEVELS; level++)
        for (int i = 1; i < count; i++)
            if (places[i].unit[level] != places[0].unit[level])
                return level;
    return WEFT_HARDWARE_LEVELS;
}

int weft_comm_split_unguided(struct weft_comm *parent, int key, struct weft_info *info,
                             struct weft_comm **made)
{
    struct weft_comm *node;
    int code = weft_comm_split_by_node(parent, key, &node);
    *made = nullptr;
    if (code)
        return code;

    struct weft_place own = weft_place_find();
    struct weft_place *places = weft_allocate_zeroed(node->size, sizeof *places);
    code = weft_coll_allgather(&own, places, sizeof own, node);
    int level = find_parting_level(places, node->size);
    free(places);
    if (!code && level < WEFT_HARDWARE_LEVELS) {
        code = weft_comm_split(node, own.unit[level], key, made);
        if (*made && info)
            weft_info_set(info, resource_key, levels[level].name);
    }
    weft_comm_release(node);
    return code;
}
