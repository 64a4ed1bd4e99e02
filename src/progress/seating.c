/* One thread of each rank is seated first, and then the ranks take turns to seat their pollers.
 * Each takes the cheapest seat in its own binding or among the spare CPUs. Programs fill their
 * bindings from the front, with however many threads, so of equal seats a poller takes the last. */
#include "progress/seating.h"

#include "util/fatal.h"
#include "util/topology.h"

#include <stdlib.h>

struct seat {
    hwloc_obj_t cpu, core;
    struct seat *first_of_core;
    bool bound;      /* it is in some rank's binding */
    bool core_bound; /* in the first seat of a core: one of its seats is */
    bool near_adapter;
    int pollers, threads;
    int core_threads; /* likewise in the first */
};

struct plan {
    const struct weft_node *node;
    struct seat *seats;
    int count;
};

/* In falling order of weight. */
enum { POLLERS, THREADS, CORE_THREADS, CORE_BOUND, BOUND, DISTANCE, ADAPTER, TERMS };

struct cost {
    int terms[TERMS];
};

static bool is_cheaper(struct cost first, struct cost second)
{
    for (int term = 0; term < TERMS; term++)
        if (first.terms[term] != second.terms[term])
            return first.terms[term] < second.terms[term];
    return false;
}

/* The CPUs beside an adapter are kept for pollers. */
static struct cost cost_of(const struct seat *seat, hwloc_const_bitmap_t binding, bool poller)
{
    return (struct cost){{[POLLERS] = seat->pollers,
                          [THREADS] = seat->threads,
                          [CORE_THREADS] = seat->first_of_core->core_threads,
                          [CORE_BOUND] = seat->first_of_core->core_bound,
                          [BOUND] = seat->bound,
                          [DISTANCE] = weft_topology_distance(seat->cpu, binding),
                          [ADAPTER] = seat->near_adapter != poller}};
}

static bool is_in(hwloc_const_bitmap_t cpus, const struct seat *seat)
{
    return hwloc_bitmap_isset(cpus, seat->cpu->os_index);
}

static struct plan draw_seats(const struct weft_node *node)
{
    int depth = hwloc_topology_get_depth(node->topology) - 1; /* that of the CPUs */
    struct plan plan = {node, nullptr, (int)hwloc_get_nbobjs_by_depth(node->topology, depth)};
    plan.seats = weft_allocate_zeroed((size_t)plan.count, sizeof *plan.seats);
    for (int index = 0; index < plan.count; index++) {
        struct seat *seat = &plan.seats[index];
        seat->cpu = hwloc_get_obj_by_depth(node->topology, depth, (unsigned)index);
        seat->core = hwloc_get_ancestor_obj_by_type(node->topology, HWLOC_OBJ_CORE, seat->cpu);
        bool is_sibling = index > 0 && seat->core && seat->core == seat[-1].core;
        seat->first_of_core = is_sibling ? seat[-1].first_of_core : seat;
        for (int rank = 0; rank < node->ranks && !seat->bound; rank++)
            seat->bound = is_in(node->bindings[rank], seat);
        seat->first_of_core->core_bound |= seat->bound;
        for (hwloc_obj_t adapter = nullptr;
             (adapter = weft_topology_next_adapter(node->topology, adapter));)
            seat->near_adapter |= weft_topology_distance(adapter, seat->cpu->cpuset) == 0;
    }
    return plan;
}

static int take_seat(const struct plan *plan, int rank, bool poller)
{
    hwloc_const_bitmap_t binding = plan->node->bindings[rank];
    struct seat *best = nullptr;
    for (int step = 0; step < plan->count; step++) {
        struct seat *seat = &plan->seats[poller ? plan->count - 1 - step : step];
        bool spare = !seat->bound && is_in(plan->node->job_cpus, seat);
        if ((is_in(binding, seat) || (poller && spare)) &&
            (!best || is_cheaper(cost_of(seat, binding, poller), cost_of(best, binding, poller))))
            best = seat;
    }
    if (!best)
        return WEFT_NO_CPU;
    best->pollers += poller;
    best->threads++;
    best->first_of_core->core_threads++;
    return (int)best->cpu->os_index;
}

void weft_seat_pollers(const struct weft_node *node, int rank, int cpus[], int count)
{
    struct plan plan = draw_seats(node);
    for (int each = 0; each < node->ranks; each++)
        take_seat(&plan, each, false);
    for (int index = 0; index < count; index++) {
        for (int each = 0; each < node->ranks; each++) {
            int cpu = take_seat(&plan, each, true);
            if (each == rank)
                cpus[index] = cpu;
        }
    }
    free(plan.seats);
}
