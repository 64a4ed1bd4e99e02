/* Datatypes for a part of a multidimensional array. They are built from the fastest dimension
 * outwards, and after each the map is resized to a whole row of that dimension. */
#include "api/api.h"
#include "core/error.h"
#include "datatype/recipe.h"

static int check_array(int ndims, const MPI_Count *sizes, int order)
{
    if (ndims < 1)
        return weft_error(MPI_ERR_ARG, "ndims %d is not positive", ndims);
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return weft_error(MPI_ERR_ARG, "order %d is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN",
                          order);
    for (int d = 0; d < ndims; d++)
        if (sizes[d] < 1)
            return weft_error(MPI_ERR_ARG, "size %lld of dimension %d is not positive",
                              (long long)sizes[d], d);
    return MPI_SUCCESS;
}

static int nth_fastest(int n, int ndims, int order)
{
    return order == MPI_ORDER_FORTRAN ? n : ndims - 1 - n;
}

/* Of a row, `blocks` blocks of `length` that start every `period` from `start`, and one more of
 * `rest` if that is not 0. */
struct selection {
    MPI_Count start, blocks, length, period, rest;
};

/* Replaces the map of one entry by that of the chosen entries, in a row of `size`. */
static void select_from_row(struct weft_typemap *map, MPI_Count size, struct selection chosen)
{
    MPI_Count lb, extent;
    if (!weft_typemap_bounds(map, &lb, &extent))
        return;
    struct weft_typemap rest = *map;
    weft_shape_retain(rest.shape);
    weft_typemap_repeat(&rest, chosen.rest, extent);
    weft_typemap_repeat(map, chosen.length, extent);
    weft_typemap_repeat(map, chosen.blocks, (weft_wide)chosen.period * extent);

    struct weft_typemap_list list = {};
    weft_typemap_list_append(&list, map, (weft_wide)chosen.start * extent);
    if (chosen.rest > 0)
        weft_typemap_list_append(
            &list, &rest, (weft_wide)(chosen.start + chosen.blocks * chosen.period) * extent);
    weft_typemap_release(map);
    weft_typemap_release(&rest);
    *map = weft_typemap_list_finish(&list);
    weft_typemap_resize(map, 0, (weft_wide)size * extent);
}

int weft_api_type_create_subarray(int ndims, const MPI_Count *array_of_sizes,
                                  const MPI_Count *array_of_subsizes,
                                  const MPI_Count *array_of_starts, int order,
                                  struct weft_datatype *oldtype, MPI_Datatype *newtype, bool large)
{
    int error = check_array(ndims, array_of_sizes, order);
    if (error)
        return error;
    for (int d = 0; d < ndims; d++) {
        MPI_Count size = array_of_sizes[d], subsize = array_of_subsizes[d],
                  start = array_of_starts[d];
        if (subsize < 0 || start < 0 || start > size - subsize)
            return weft_error(MPI_ERR_ARG,
                              "subsize %lld from start %lld is outside dimension %d, of size %lld",
                              (long long)subsize, (long long)start, d, (long long)size);
    }

    struct weft_typemap map = weft_typemap_of(oldtype, 1);
    for (int n = 0; n < ndims; n++) {
        int d = nth_fastest(n, ndims, order);
        struct selection chosen = {
            .start = array_of_starts[d], .blocks = 1, .length = array_of_subsizes[d]};
        select_from_row(&map, array_of_sizes[d], chosen);
    }
    struct weft_construction call = {
        .combiner = MPI_COMBINER_SUBARRAY,
        .large = large,
        .arguments = {weft_ints_argument(&ndims, 1), weft_counts_argument(array_of_sizes, ndims),
                      weft_counts_argument(array_of_subsizes, ndims),
                      weft_counts_argument(array_of_starts, ndims), weft_ints_argument(&order, 1)},
        .type_count = 1,
        .types = &oldtype,
    };
    return weft_datatype_create(&map, &call, newtype);
}

static int check_distribution(int d, MPI_Count size, int distribution, int argument, int processes)
{
    if (processes < 1)
        return weft_error(MPI_ERR_ARG, "dimension %d has %d processes", d, processes);
    if (distribution == MPI_DISTRIBUTE_NONE)
        return processes == 1 ? MPI_SUCCESS
                              : weft_error(MPI_ERR_ARG,
                                           "dimension %d is not distributed, but has %d processes",
                                           d, processes);
    if (distribution != MPI_DISTRIBUTE_BLOCK && distribution != MPI_DISTRIBUTE_CYCLIC)
        return weft_error(MPI_ERR_ARG,
                          "distribution %d of dimension %d is not an MPI_DISTRIBUTE_ constant",
                          distribution, d);
    if (argument == MPI_DISTRIBUTE_DFLT_DARG)
        return MPI_SUCCESS;
    if (argument < 1)
        return weft_error(MPI_ERR_ARG, "block size %d of dimension %d is not positive", argument,
                          d);
    if (distribution == MPI_DISTRIBUTE_BLOCK && (MPI_Count)argument * processes < size)
        return weft_error(MPI_ERR_ARG, "%d blocks of %d do not cover dimension %d, of size %lld",
                          processes, argument, d, (long long)size);
    return MPI_SUCCESS;
}

static int check_grid(int size, int rank, int ndims, const int *processes)
{
    MPI_Count product = 1;
    for (int d = 0; d < ndims && product <= size; d++)
        product *= processes[d];
    if (product != size)
        return weft_error(MPI_ERR_ARG, "size %d is not the product of array_of_psizes", size);
    if (rank < 0 || rank >= size)
        return weft_error(MPI_ERR_RANK, "rank %d is not in a grid of %d", rank, size);
    return MPI_SUCCESS;
}

/* Every distribution deals out blocks in turn; they differ in the length of a block. */
static MPI_Count block_length(MPI_Count size, int distribution, int argument, int processes)
{
    if (distribution != MPI_DISTRIBUTE_NONE && argument != MPI_DISTRIBUTE_DFLT_DARG)
        return argument;
    return distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : (size - 1) / processes + 1;
}

static struct selection deal(MPI_Count size, MPI_Count length, int processes, int coordinate)
{
    MPI_Count full_blocks = size / length;
    MPI_Count next_owner = full_blocks % processes;
    struct selection chosen = {
        .blocks = full_blocks / processes + (coordinate < next_owner),
        .length = length,
        .rest = coordinate == next_owner ? size % length : 0,
    };
    /* Worked out only where they lie inside the row, and so cannot overflow. */
    if (coordinate <= full_blocks)
        chosen.start = coordinate * length;
    if (processes <= full_blocks)
        chosen.period = processes * length;
    return chosen;
}

int weft_api_type_create_darray(int size, int rank, int ndims, const MPI_Count *array_of_gsizes,
                                const int *array_of_distribs, const int *array_of_dargs,
                                const int *array_of_psizes, int order,
                                struct weft_datatype *oldtype, MPI_Datatype *newtype, bool large)
{
    int error = check_array(ndims, array_of_gsizes, order);
    for (int d = 0; d < ndims && !error; d++)
        error = check_distribution(d, array_of_gsizes[d], array_of_distribs[d], array_of_dargs[d],
                                   array_of_psizes[d]);
    if (!error)
        error = check_grid(size, rank, ndims, array_of_psizes);
    if (error)
        return error;

    struct weft_typemap map = weft_typemap_of(oldtype, 1);
    int visited = 1; /* processes in the dimensions so far */
    for (int n = 0; n < ndims; n++) {
        int d = nth_fastest(n, ndims, order);
        int processes = array_of_psizes[d];
        /* The grid of processes is in C order, whatever the array's. */
        int rank_stride = order == MPI_ORDER_C ? visited : size / visited / processes;
        visited *= processes;
        MPI_Count row = array_of_gsizes[d];
        MPI_Count length = block_length(row, array_of_distribs[d], array_of_dargs[d], processes);
        select_from_row(&map, row, deal(row, length, processes, rank / rank_stride % processes));
    }
    struct weft_construction call = {
        .combiner = MPI_COMBINER_DARRAY,
        .large = large,
        .arguments = {weft_ints_argument(&size, 1), weft_ints_argument(&rank, 1),
                      weft_ints_argument(&ndims, 1), weft_counts_argument(array_of_gsizes, ndims),
                      weft_ints_argument(array_of_distribs, ndims),
                      weft_ints_argument(array_of_dargs, ndims),
                      weft_ints_argument(array_of_psizes, ndims), weft_ints_argument(&order, 1)},
        .type_count = 1,
        .types = &oldtype,
    };
    return weft_datatype_create(&map, &call, newtype);
}
