/* Blocking collectives for the library's own use, among all of a communicator's members.
 *
 * Each returns an MPI error class. */
#pragma once

#include <mpi.h>
#include <stddef.h>

struct weft_comm;

/* After the last collective: frees the scratch memory that this thread has kept. */
void weft_coll_stop(void);

int weft_coll_barrier(struct weft_comm *comm);

int weft_coll_bcast(void *buffer, size_t bytes, int root, struct weft_comm *comm);

/* `bytes` from each member. */
int weft_coll_allgather(const void *own, void *all, size_t bytes, struct weft_comm *comm);

/* Likewise, to each. */
int weft_coll_alltoall(const void *outgoing, void *incoming, size_t bytes, struct weft_comm *comm);
