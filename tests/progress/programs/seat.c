/* seat TOPOLOGY JOB_CPUS POLLERS BINDING...: prints the CPUs of each rank's pollers, a rank to a
 * line. The library does not export its choice of them. */
#include "progress/seating.c" // NOLINT(bugprone-suspicious-include)
#include "util/fatal.c"       // NOLINT(bugprone-suspicious-include)
#include "util/topology.c"    // NOLINT(bugprone-suspicious-include)

enum { MOST = 64 };

static hwloc_bitmap_t parse(const char *list)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(cpus, list);
    return cpus;
}

int main(int argc, char **argv)
{
    hwloc_topology_t topology;
    if (argc < 5 || hwloc_topology_init(&topology) ||
        hwloc_topology_set_synthetic(topology, argv[1]) || hwloc_topology_load(topology))
        return EXIT_FAILURE;
    hwloc_bitmap_t job_cpus = parse(argv[2]), bindings[MOST];
    int count = (int)strtol(argv[3], nullptr, 10), ranks = argc - 4, cpus[MOST] = {};
    for (int rank = 0; rank < ranks; rank++)
        bindings[rank] = parse(argv[4 + rank]);
    for (int rank = 0; rank < ranks; rank++) {
        weft_seat_pollers(&(struct weft_node){topology, job_cpus, bindings, ranks}, rank, cpus,
                          count);
        for (int index = 0; index < count; index++)
            printf("%d%c", cpus[index], index + 1 < count ? ' ' : '\n');
    }
    for (int rank = 0; rank < ranks; rank++)
        hwloc_bitmap_free(bindings[rank]);
    hwloc_bitmap_free(job_cpus);
    hwloc_topology_destroy(topology);
    return EXIT_SUCCESS;
}
