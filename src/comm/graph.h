/* Graph topologies. */
#pragma once

#include "core/comm.h"

/* Both borrow their arrays. */
struct weft_topology *weft_graph_create(int nodes, const int index[], const int edges[], int rank);
struct weft_topology *weft_graph_create_adjacent(struct weft_neighbors sources,
                                                 struct weft_neighbors destinations);

/* Part of the graph's own array. */
struct weft_neighbors weft_graph_neighbors(const struct weft_topology *graph, int rank);

struct weft_edge {
    int source, destination, weight;
};

/* Collective. Takes each process's edges to both their ends. `*made` is null after an error. */
int weft_graph_distribute(struct weft_comm *comm, const struct weft_edge edges[], size_t count,
                          bool is_weighted, struct weft_topology **made);
