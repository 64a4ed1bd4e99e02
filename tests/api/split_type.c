/* ranks: 1 2 5 */
/* Splits that follow the hardware. Nothing else has hwloc read the topology, which is slow. */
#include "members.h"

#include <dirent.h>
#include <dlfcn.h>

static const char resource_key[] = "mpi_hw_resource_type";
static int topologies_read;

/* Stands in front of hwloc's. */
int hwloc_topology_init(void *topology)
{
    topologies_read++;
    int (*real)(void *) = (int (*)(void *))dlsym(RTLD_NEXT, "hwloc_topology_init");
    return real(topology);
}

static MPI_Comm split(int type, const char *resource)
{
    MPI_Info info;
    MPI_Comm made;
    MPI_Info_create(&info);
    MPI_Info_set(info, resource_key, resource);
    CHECK(MPI_Comm_split_type(WORLD, type, 0, info, &made) == MPI_SUCCESS);
    MPI_Info_free(&info);
    return made;
}

static void test_by_node(void)
{
    MPI_Comm made;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &made);
    check_progression(made, size - 1, -1);
    MPI_Comm_split_type(WORLD, rank % 2 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                        &made);
    check_progression(made, 0, 2);
    check_progression(split(MPI_COMM_TYPE_HW_GUIDED, "mpi_shared_memory"), 0, 1);

    CHECK(split(MPI_COMM_TYPE_HW_GUIDED, "hwloc://Teapot") == MPI_COMM_NULL);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, MPI_INFO_NULL, &made);
    CHECK(made == MPI_COMM_NULL);
}

/* Finds two processors of rank 0's, for all ranks. */
static bool choose_processors(int chosen[2])
{
    cpu_set_t allowed;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    int found = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            chosen[found++] = cpu;
    MPI_Bcast(&found, 1, MPI_INT, 0, WORLD);
    MPI_Bcast(chosen, found, MPI_INT, 0, WORLD);
    return found == 2;
}

/* Every thread, since a process is bound to wherever any of them may run. */
static void bind_process(int first, int second)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(first, &set);
    CPU_SET(second, &set);
    DIR *threads = opendir("/proc/self/task");
    CHECK(threads);
    for (struct dirent *entry; (entry = readdir(threads));)
        if (entry->d_name[0] != '.')
            CHECK(sched_setaffinity((pid_t)strtol(entry->d_name, nullptr, 10), sizeof set, &set) ==
                  0);
    closedir(threads);
}

static bool is_bound_within(const char *resource)
{
    MPI_Info info;
    char value[8];
    int found;
    MPI_Get_hw_resource_info(&info);
    MPI_Info_get(info, resource, sizeof value - 1, value, &found);
    MPI_Info_free(&info);
    CHECK(found);
    return strcmp(value, "true") == 0;
}

static void test_unguided(void)
{
    MPI_Info info;
    MPI_Comm made;
    MPI_Info_create(&info);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, info, &made);
    if (size == 1) {
        CHECK(made == MPI_COMM_NULL);
    } else {
        check_progression(made, rank % 2, 2);
        char level[MPI_MAX_INFO_VAL];
        int found;
        MPI_Info_get(info, resource_key, sizeof level - 1, level, &found);
        CHECK(found);
        check_progression(split(MPI_COMM_TYPE_HW_GUIDED, level), rank % 2, 2);
    }
    MPI_Info_free(&info);
}

static void test_by_processor(const int cpus[2])
{
    bind_process(cpus[0], cpus[1]);
    CHECK(is_bound_within("hwloc://Machine") && !is_bound_within("hwloc://PU"));
    CHECK(split(MPI_COMM_TYPE_HW_GUIDED, "hwloc://PU") == MPI_COMM_NULL);

    bind_process(cpus[rank % 2], cpus[rank % 2]);
    CHECK(is_bound_within("hwloc://Core") && is_bound_within("hwloc://PU"));
    check_progression(split(MPI_COMM_TYPE_HW_GUIDED, "hwloc://PU"), rank % 2, 2);
    check_progression(split(MPI_COMM_TYPE_RESOURCE_GUIDED, "pu"), rank % 2, 2);
    test_unguided();
}

int main(void)
{
    start(ANY_SIZE);
    test_by_node();
    CHECK(topologies_read == 0);
    check_progression(split(MPI_COMM_TYPE_HW_GUIDED, "hwloc://Machine"), 0, 1);
    CHECK(topologies_read > 0);

    int cpus[2];
    if (choose_processors(cpus))
        test_by_processor(cpus);
    return finish();
}
