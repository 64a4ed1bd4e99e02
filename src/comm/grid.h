/* Cartesian topologies. Ranks run through the last dimension fastest. */
#pragma once

#include "core/topology.h"

struct weft_topology *weft_grid_create(int dimensions, const int lengths[], const int periods[],
                                       int rank);

void weft_grid_coordinates(const struct weft_topology *grid, int rank, int coordinates[]);

/* MPI_PROC_NULL beyond the edge of a dimension that is not periodic. */
int weft_grid_shift(const struct weft_topology *grid, int rank, int dimension, int64_t steps);

/* `count` factors of `number`, falling, each as small as those before it allow. */
void weft_grid_factorize(int number, int count, int factors[]);
