/* A communicator's virtual topology. It is immutable, and shared by the duplicates. */
#pragma once

#include "core/object.h"

struct weft_neighbors {
    int count;
    int *ranks;   /* in a grid, those below and above in each dimension, or MPI_PROC_NULL */
    int *weights; /* null unless the graph is weighted */
};

struct weft_topology {
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    struct weft_neighbors sources, destinations;
    atomic_long references;

    /* A grid's. */
    int dimensions;
    int *lengths, *periods;

    /* A graph's, as MPI_Graph_create takes them. */
    int *index, *edges;
};

struct weft_topology *weft_topology_create(int kind);

/* Both take null. The last release frees every array. */
struct weft_topology *weft_topology_retain(struct weft_topology *topology);
void weft_topology_release(struct weft_topology *topology);

/* An array for a topology: a copy of `values`, or zeroes if that is null. */
int *weft_topology_array(const int *values, int count);
