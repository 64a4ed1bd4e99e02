/* ranks: 1 2 6 20 */
/* also with: TEST_STORED=1 */
/* Grids and graphs, and the neighbourhood collectives on them. */
#include "forms.h"
#include "model.h"

/* `slots[i]` is this rank's place among the destinations of source i. */
static void check_collectives(MPI_Comm comm, int indegree, const int sources[], const int slots[],
                              int outdegree, int length)
{
    size_t room = (size_t)length * (outdegree + 1);
    int own, *out = ints(room), *in = ints((size_t)length * indegree);
    MPI_Comm_rank(comm, &own);
    ramp(out, room, own * 7);
    int counts[MOST_RANKS], places[MOST_RANKS];
    MPI_Aint offsets[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    for (int i = 0; i < MOST_RANKS; i++) {
        counts[i] = length;
        places[i] = i * length;
        offsets[i] = places[i] * (MPI_Aint)sizeof(int);
        types[i] = MPI_INT;
    }
    for (int call = 0; call < 5; call++) {
        for (int i = 0; i < indegree; i++)
            ramp(in + places[i], length, UNTOUCHED);
        if (call == 0)
            MPI_Neighbor_allgather(out, length, MPI_INT, in, length, MPI_INT, comm);
        else if (call == 1)
            MPI_Neighbor_allgatherv(out, length, MPI_INT, in, counts, places, MPI_INT, comm);
        else if (call == 2)
            MPI_Neighbor_alltoall(out, length, MPI_INT, in, length, MPI_INT, comm);
        else if (call == 3)
            MPI_Neighbor_alltoallv(out, counts, places, MPI_INT, in, counts, places, MPI_INT, comm);
        else
            MPI_Neighbor_alltoallw(out, counts, offsets, types, in, counts, offsets, types, comm);
        for (int i = 0; i < indegree; i++)
            CHECK(is_ramp(in + places[i], length,
                          sources[i] == MPI_PROC_NULL
                              ? UNTOUCHED
                              : sources[i] * 7 + (call < 2 ? 0 : slots[i] * length)));
    }
    free(out);
    free(in);
}

static void check_dims(void)
{
    static const struct {
        int ranks, given[3], wanted[3];
    } cases[] = {{1, {0, 0, 0}, {1, 1, 1}},
                 {7, {0, 0, 0}, {7, 1, 1}},
                 {72, {0, 0, 1}, {9, 8, 1}},
                 {6, {0, 3, 0}, {2, 3, 1}},
                 {4096, {0, 0, 0}, {16, 16, 16}},
                 {360, {0, 0, 0}, {9, 8, 5}},
                 {2095133040, {0, 0, 0}, {1292, 1287, 1260}}};
    for (int i = 0; i < LENGTH(cases); i++) {
        int dims[3];
        memcpy(dims, cases[i].given, sizeof dims);
        MPI_Dims_create(cases[i].ranks, 3, dims);
        CHECK(memcmp(dims, cases[i].wanted, sizeof dims) == 0);
    }
    EXPECT_ERROR(MPI_Dims_create(7, 2, (int[]){3, 0}), MPI_ERR_DIMS, "cannot have 3 as dims[0]");
    EXPECT_ERROR(MPI_Dims_create(8, 2, (int[]){2, 2}), MPI_ERR_DIMS, "4 ranks, not 8");
}

/* The last two dimensions are periodic, and so short that a rank is on both sides of another. */
static void check_grid(void)
{
    int dims[3] = {0, size > 1 ? 2 : 1, 1}, periods[3] = {false, true, true}, coords[3], found;
    MPI_Comm made, grid, row;
    MPI_Dims_create(size, 3, dims);
    MPI_Cart_create(WORLD, 3, dims, periods, true, &made);
    MPI_Comm_dup(made, &grid);
    MPI_Comm_free(&made);
    MPI_Topo_test(grid, &found);
    CHECK(found == MPI_CART);
    MPI_Cart_get(grid, 3, dims, periods, coords);
    CHECK(coords[0] == rank / dims[1] && coords[1] == rank % dims[1] && coords[2] == 0);
    MPI_Cart_rank(grid, (int[]){coords[0], coords[1] - 4, 9}, &found);
    CHECK(found == rank);
    EXPECT_ERROR(MPI_Cart_rank(grid, (int[]){dims[0], 0, 0}, &found), MPI_ERR_ARG, "not periodic");

    int sources[6];
    for (int side = 0; side < 6; side += 2)
        MPI_Cart_shift(grid, side / 2, 1, &sources[side], &sources[side + 1]);
    CHECK(sources[0] == (coords[0] > 0 ? rank - dims[1] : MPI_PROC_NULL));
    CHECK(sources[1] == (coords[0] < dims[0] - 1 ? rank + dims[1] : MPI_PROC_NULL));
    CHECK(sources[2] == (rank ^ (size > 1)) && sources[3] == sources[2] && sources[4] == rank);
    check_collectives(grid, 6, sources, (int[]){1, 0, 3, 2, 5, 4}, 6, 3);

    MPI_Cart_sub(grid, (int[]){true, false, true}, &row);
    MPI_Cartdim_get(row, &found);
    CHECK(found == 2);
    MPI_Allreduce(&coords[1], &found, 1, MPI_INT, MPI_SUM, row);
    CHECK(found == coords[1] * dims[0]);
    MPI_Comm_free(&row);
    MPI_Comm_free(&grid);

    MPI_Cart_create(WORLD, 0, nullptr, nullptr, false, &grid);
    CHECK((grid != MPI_COMM_NULL) == (rank == 0));
    if (rank == 0)
        MPI_Comm_free(&grid);
    EXPECT_ERROR(MPI_Cart_create(WORLD, 1, (int[]){size + 1}, periods, false, &grid), MPI_ERR_ARG,
                 "more ranks");
}

/* Every rank is joined to all, with messages that wait for their receives. */
static void check_complete_graph(void)
{
    int index[MOST_RANKS], edges[MOST_RANKS * MOST_RANKS], listed[MOST_RANKS], slots[MOST_RANKS],
        nodes, count;
    for (int i = 0; i < size; i++) {
        index[i] = (i + 1) * size;
        ramp(edges + (size_t)i * size, size, 0);
        slots[i] = rank;
    }
    MPI_Comm graph;
    MPI_Graph_create(WORLD, size, index, edges, false, &graph);
    MPI_Graphdims_get(graph, &nodes, &count);
    CHECK(nodes == size && count == size * size);
    MPI_Graph_neighbors(graph, size - 1, MOST_RANKS, listed);
    CHECK(is_ramp(listed, size, 0));
    check_collectives(graph, size, listed, slots, size, scaled(18000));
    EXPECT_ERROR(MPI_Cartdim_get(graph, &count), MPI_ERR_TOPOLOGY, "no Cartesian topology");
    MPI_Comm_free(&graph);
    edges[0] = size;
    EXPECT_ERROR(MPI_Graph_create(WORLD, size, index, edges, false, &graph), MPI_ERR_RANK,
                 "edges[0]");
}

/* Each rank has two edges to the next. They are named by that rank, or else by the one after it. */
static void check_ring(bool is_adjacent)
{
    int next = (rank + 1) % size, last = (rank + size - 1) % size,
        before_last = (last + size - 1) % size;
    MPI_Comm ring;
    if (is_adjacent)
        MPI_Dist_graph_create_adjacent(WORLD, 2, (int[]){last, last}, (int[]){last, 100}, 2,
                                       (int[]){next, next}, (int[]){rank, 100}, MPI_INFO_NULL,
                                       false, &ring);
    else
        MPI_Dist_graph_create(WORLD, 1, &before_last, (int[]){2}, (int[]){last, last},
                              (int[]){before_last, 100}, MPI_INFO_NULL, true, &ring);
    int indegree, outdegree, weighted, sources[2], destinations[2], weights[2][2];
    MPI_Dist_graph_neighbors_count(ring, &indegree, &outdegree, &weighted);
    CHECK(indegree == 2 && outdegree == 2 && weighted);
    MPI_Dist_graph_neighbors(ring, 2, sources, weights[0], 2, destinations, weights[1]);
    CHECK(sources[0] == last && sources[1] == last && destinations[0] == next &&
          destinations[1] == next);
    CHECK(weights[0][0] == last && weights[1][0] == rank && weights[0][1] == 100 &&
          weights[1][1] == 100);
    check_collectives(ring, 2, sources, (int[]){0, 1}, 2, 5);
    MPI_Comm_free(&ring);
}

/* Rank 0 sends to all, and some have no edge out. */
static void check_star(void)
{
    int all[MOST_RANKS], indegree, outdegree, weighted;
    MPI_Comm star;
    MPI_Dist_graph_create(WORLD, rank == size - 1, (int[]){0}, &size, ramp(all, size, 0),
                          MPI_UNWEIGHTED, MPI_INFO_NULL, false, &star);
    MPI_Dist_graph_neighbors_count(star, &indegree, &outdegree, &weighted);
    CHECK(indegree == 1 && outdegree == (rank == 0 ? size : 0) && !weighted);
    check_collectives(star, 1, (int[]){0}, &rank, outdegree, 2);
    MPI_Comm_free(&star);
}

int main(void)
{
    start(ANY_SIZE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    check_dims();
    check_grid();
    check_complete_graph();
    check_ring(true);
    check_ring(false);
    check_star();
    EXPECT_ERROR(MPI_Neighbor_allgather(&rank, 1, MPI_INT, nullptr, 1, MPI_INT, WORLD),
                 MPI_ERR_TOPOLOGY, "no topology");
    return finish();
}
