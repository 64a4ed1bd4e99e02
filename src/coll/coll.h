/* The blocking collectives of an intracommunicator, with MPI's parameters as objects.
 *
 * The caller has checked the arguments. Each returns an MPI error class. MPI_IN_PLACE has its usual
 * meaning, and a parameter that MPI ignores on this rank is not read. */
#pragma once

#include <mpi.h>

struct weft_comm;
struct weft_datatype;
struct weft_op;

/* After the last collective: frees the scratch memory that this thread has kept. */
void weft_coll_stop(void);

int weft_coll_barrier(struct weft_comm *comm);

int weft_coll_bcast(void *buffer, MPI_Count count, struct weft_datatype *datatype, int root,
                    struct weft_comm *comm);

int weft_coll_allgather(const void *sendbuf, MPI_Count sendcount, struct weft_datatype *sendtype,
                        void *recvbuf, MPI_Count recvcount, struct weft_datatype *recvtype,
                        struct weft_comm *comm);

int weft_coll_allreduce(const void *sendbuf, void *recvbuf, MPI_Count count,
                        struct weft_datatype *datatype, struct weft_op *op, struct weft_comm *comm);
