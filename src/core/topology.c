#include "core/topology.h"

#include "util/fatal.h"

#include <string.h>

struct weft_topology *weft_topology_create(int kind)
{
    struct weft_topology *topology = weft_allocate(sizeof *topology);
    *topology = (struct weft_topology){.kind = kind, .references = 1};
    return topology;
}

struct weft_topology *weft_topology_retain(struct weft_topology *topology)
{
    if (topology)
        weft_reference_take(&topology->references);
    return topology;
}

void weft_topology_release(struct weft_topology *topology)
{
    if (!topology || !weft_reference_drop(&topology->references))
        return;
    free(topology->sources.ranks);
    free(topology->sources.weights);
    free(topology->destinations.ranks);
    free(topology->destinations.weights);
    free(topology->lengths);
    free(topology->periods);
    free(topology->index);
    free(topology->edges);
    free(topology);
}

int *weft_topology_array(const int *values, int count)
{
    int *array = weft_allocate_zeroed((size_t)count + 1, sizeof *array);
    if (values && count > 0)
        memcpy(array, values, (size_t)count * sizeof *array);
    return array;
}
