/* Cartesian topologies. Ranks are never reordered. */
#include "comm/grid.h"
#include "api/api.h"
#include "api/check.h"
#include "comm/create.h"

#include <stdckdint.h>

int weft_api_topo_test(struct weft_comm *comm, int *status)
{
    *status = comm->topology ? comm->topology->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int weft_api_dims_create(int nnodes, int ndims, int dims[])
{
    int code = weft_check_not_negative("ndims", ndims, MPI_ERR_DIMS);
    if (code || (code = weft_check_array("dims", dims, ndims)))
        return code;
    if (nnodes == 0)
        return weft_error(MPI_ERR_ARG, "nnodes is 0");
    int rest = nnodes, unset = 0;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0 || (dims[i] > 0 && rest % dims[i] != 0))
            return weft_error(MPI_ERR_DIMS, "a grid of %d ranks cannot have %d as dims[%d]", nnodes,
                              dims[i], i);
        rest /= dims[i] > 0 ? dims[i] : 1;
        unset += dims[i] == 0;
    }
    if (unset == 0 && rest > 1)
        return weft_error(MPI_ERR_DIMS, "dims make a grid of %d ranks, not %d", nnodes / rest,
                          nnodes);
    int *factors = weft_topology_array(nullptr, unset);
    weft_grid_factorize(rest, unset, factors);
    for (int i = 0, next = 0; i < ndims; i++)
        dims[i] = dims[i] > 0 ? dims[i] : factors[next++];
    free(factors);
    return MPI_SUCCESS;
}

static int measure_grid(const struct weft_comm *comm, int ndims, const int dims[], int *ranks)
{
    *ranks = 1;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] <= 0)
            return weft_error(MPI_ERR_DIMS, "dims[%d] is %d", i, dims[i]);
        if (ckd_mul(ranks, *ranks, dims[i]) || *ranks > comm->size)
            return weft_error(MPI_ERR_ARG, "the grid has more ranks than the communicator's %d",
                              comm->size);
    }
    return weft_check_not_negative("ndims", ndims, MPI_ERR_DIMS);
}

int weft_api_cart_create(struct weft_comm *comm_old, int ndims, const int dims[],
                         const int periods[], int, MPI_Comm *comm_cart)
{
    struct weft_comm *made = nullptr;
    int ranks, code = measure_grid(comm_old, ndims, dims, &ranks);
    if (!code)
        code = weft_comm_derive_first(comm_old, ranks, &made);
    if (made)
        made->topology = weft_grid_create(ndims, dims, periods, made->rank);
    *comm_cart = weft_comm_handle(made);
    return code;
}

int weft_api_cart_map(struct weft_comm *comm, int ndims, const int dims[], const int[],
                      int *newrank)
{
    int ranks, code = measure_grid(comm, ndims, dims, &ranks);
    if (!code)
        *newrank = comm->rank < ranks ? comm->rank : MPI_UNDEFINED;
    return code;
}

static int check_grid_array(const struct weft_comm *comm, const char *name, const int array[])
{
    int code = weft_check_topology(comm, MPI_CART);
    return code ? code : weft_check_array(name, array, comm->topology->dimensions);
}

int weft_api_cart_sub(struct weft_comm *comm, const int remain_dims[], MPI_Comm *newcomm)
{
    int code = check_grid_array(comm, "remain_dims", remain_dims);
    if (code)
        return code;
    const struct weft_topology *grid = comm->topology;
    int *lengths = weft_topology_array(nullptr, 3 * grid->dimensions);
    int *periods = lengths + grid->dimensions, *place = periods + grid->dimensions;
    weft_grid_coordinates(grid, comm->rank, place);
    int kept = 0, color = 0;
    for (int i = 0; i < grid->dimensions; i++) {
        if (remain_dims[i]) {
            lengths[kept] = grid->lengths[i];
            periods[kept++] = grid->periods[i];
        } else {
            color = color * grid->lengths[i] + place[i];
        }
    }
    struct weft_comm *made;
    code = weft_comm_split(comm, color, comm->rank, &made);
    if (made)
        made->topology = weft_grid_create(kept, lengths, periods, made->rank);
    free(lengths);
    *newcomm = weft_comm_handle(made);
    return code;
}

int weft_api_cartdim_get(struct weft_comm *comm, int *ndims)
{
    int code = weft_check_topology(comm, MPI_CART);
    if (!code)
        *ndims = comm->topology->dimensions;
    return code;
}

int weft_api_cart_coords(struct weft_comm *comm, int rank, int maxdims, int coords[])
{
    int code = weft_check_topology(comm, MPI_CART);
    if (code || (code = weft_check_rank("rank", rank, comm->size)))
        return code;
    if (maxdims < comm->topology->dimensions)
        return weft_error(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", maxdims,
                          comm->topology->dimensions);
    weft_grid_coordinates(comm->topology, rank, coords);
    return MPI_SUCCESS;
}

int weft_api_cart_get(struct weft_comm *comm, int maxdims, int dims[], int periods[], int coords[])
{
    int code = weft_api_cart_coords(comm, comm->rank, maxdims, coords);
    for (int i = 0; !code && i < comm->topology->dimensions; i++) {
        dims[i] = comm->topology->lengths[i];
        periods[i] = comm->topology->periods[i] != 0;
    }
    return code;
}

int weft_api_cart_rank(struct weft_comm *comm, const int coords[], int *rank)
{
    int code = check_grid_array(comm, "coords", coords);
    if (code)
        return code;
    int found = 0;
    for (int i = 0; i < comm->topology->dimensions; i++)
        if ((found = weft_grid_shift(comm->topology, found, i, coords[i])) == MPI_PROC_NULL)
            return weft_error(MPI_ERR_ARG,
                              "coords[%d] is %d, in a dimension of length %d that is "
                              "not periodic",
                              i, coords[i], comm->topology->lengths[i]);
    *rank = found;
    return MPI_SUCCESS;
}

int weft_api_cart_shift(struct weft_comm *comm, int direction, int disp, int *rank_source,
                        int *rank_dest)
{
    int code = weft_check_topology(comm, MPI_CART);
    if (code)
        return code;
    if (direction < 0 || direction >= comm->topology->dimensions)
        return weft_error(MPI_ERR_DIMS, "direction is %d, but the grid has %d dimensions",
                          direction, comm->topology->dimensions);
    *rank_source = weft_grid_shift(comm->topology, comm->rank, direction, -(int64_t)disp);
    *rank_dest = weft_grid_shift(comm->topology, comm->rank, direction, disp);
    return MPI_SUCCESS;
}
