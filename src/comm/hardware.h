/* Where a process is bound, and the splits of a communicator that follow the hardware. */
#pragma once

#include "core/comm.h"
#include "core/info.h"

/* From the whole machine down to a hardware thread. */
enum { WEFT_HARDWARE_LEVELS = 9 };

struct weft_place {
    bool exists[WEFT_HARDWARE_LEVELS];
    int unit[WEFT_HARDWARE_LEVELS]; /* the one that holds the whole binding, or MPI_UNDEFINED */
};

/* Reads the topology, which takes milliseconds. */
struct weft_place weft_place_find(void);

/* Such as "hwloc://NUMANode". */
const char *weft_hardware_name(int level);

/* Like weft_comm_split(), which the processes that take no part call with MPI_UNDEFINED. */
int weft_comm_split_by_node(struct weft_comm *parent, int key, struct weft_comm **made);

/* By the level that "mpi_hw_resource_type" names in `info`. */
int weft_comm_split_guided(struct weft_comm *parent, int key, struct weft_info *info,
                           struct weft_comm **made);

/* By the highest level that parts the processes. Sets "mpi_hw_resource_type" in `info` to it. */
int weft_comm_split_unguided(struct weft_comm *parent, int key, struct weft_info *info,
                             struct weft_comm **made);
