/* Graph and distributed graph topologies. Ranks are never reordered. */
#include "comm/graph.h"
#include "api/api.h"
#include "api/check.h"
#include "comm/create.h"
#include "comm/hints.h"
#include "util/fatal.h"

static int check_ranks(const char *name, const int ranks[], MPI_Count count, int size)
{
    int code = weft_check_array(name, ranks, count);
    for (MPI_Count i = 0; !code && i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= size)
            return weft_error(MPI_ERR_RANK, "%s[%" PRId64 "] is %d, and not a rank from 0 to %d",
                              name, i, ranks[i], size - 1);
    return code;
}

/* Copies as many as there is room for. */
static int copy_out(const char *name, int to[], int room, const int from[], int count)
{
    count = count < room ? count : room;
    int code = weft_check_array(name, to, count);
    if (!code && count > 0)
        memcpy(to, from, (size_t)count * sizeof *to);
    return code;
}

/* ---- Graphs that every rank knows whole ---- */

static int check_graph(const struct weft_comm *comm, int nnodes, const int indx[],
                       const int edges[])
{
    if (nnodes > comm->size)
        return weft_error(MPI_ERR_ARG, "the graph has %d nodes, but the communicator has %d ranks",
                          nnodes, comm->size);
    int count = 0;
    for (int i = 0; i < nnodes; count = indx[i++])
        if (indx[i] < count)
            return weft_error(MPI_ERR_ARG, "index[%d] is %d, which is less than %d", i, indx[i],
                              count);
    return check_ranks("edges", edges, count, nnodes);
}

int weft_api_graph_create(struct weft_comm *comm_old, int nnodes, const int indx[],
                          const int edges[], int, MPI_Comm *comm_graph)
{
    struct weft_comm *made = nullptr;
    int code = check_graph(comm_old, nnodes, indx, edges);
    if (!code)
        code = weft_comm_derive_first(comm_old, nnodes, &made);
    if (made)
        made->topology = weft_graph_create(nnodes, indx, edges, made->rank);
    *comm_graph = weft_comm_handle(made);
    return code;
}

int weft_api_graph_map(struct weft_comm *comm, int nnodes, const int indx[], const int edges[],
                       int *newrank)
{
    int code = check_graph(comm, nnodes, indx, edges);
    if (!code)
        *newrank = comm->rank < nnodes ? comm->rank : MPI_UNDEFINED;
    return code;
}

int weft_api_graphdims_get(struct weft_comm *comm, int *nnodes, int *nedges)
{
    int code = weft_check_topology(comm, MPI_GRAPH);
    if (!code) {
        *nnodes = comm->size;
        *nedges = comm->topology->index[comm->size - 1];
    }
    return code;
}

int weft_api_graph_get(struct weft_comm *comm, int maxindex, int maxedges, int indx[], int edges[])
{
    int nodes, count, code = weft_api_graphdims_get(comm, &nodes, &count);
    if (!code)
        code = copy_out("index", indx, maxindex, comm->topology->index, nodes);
    return code ? code : copy_out("edges", edges, maxedges, comm->topology->edges, count);
}

int weft_api_graph_neighbors_count(struct weft_comm *comm, int rank, int *nneighbors)
{
    int code = weft_check_topology(comm, MPI_GRAPH);
    if (!code && !(code = weft_check_rank("rank", rank, comm->size)))
        *nneighbors = weft_graph_neighbors(comm->topology, rank).count;
    return code;
}

int weft_api_graph_neighbors(struct weft_comm *comm, int rank, int maxneighbors, int neighbors[])
{
    int count, code = weft_api_graph_neighbors_count(comm, rank, &count);
    return code ? code
                : copy_out("neighbors", neighbors, maxneighbors,
                           weft_graph_neighbors(comm->topology, rank).ranks, count);
}

/* ---- Distributed graphs ---- */

static int check_weights(const char *name, const int *weights, MPI_Count count)
{
    if (weights == MPI_UNWEIGHTED || count == 0)
        return MPI_SUCCESS;
    if (!weights || weights == MPI_WEIGHTS_EMPTY)
        return weft_error(MPI_ERR_ARG, "%s is empty, with %" PRId64 " edges", name, count);
    for (MPI_Count i = 0; i < count; i++)
        if (weights[i] < 0)
            return weft_error(MPI_ERR_ARG, "%s[%" PRId64 "] is %d", name, i, weights[i]);
    return MPI_SUCCESS;
}

/* Takes over the topology. */
static int derive_with(struct weft_comm *parent, struct weft_topology *topology,
                       struct weft_info *info, MPI_Comm *handle)
{
    struct weft_comm *made;
    int code = weft_comm_derive(parent, parent->group, &made);
    if (made) {
        made->topology = weft_topology_retain(topology);
        weft_comm_set_hints(made, info);
    }
    weft_topology_release(topology);
    *handle = weft_comm_handle(made);
    return code;
}

static struct weft_neighbors neighbors_of(int count, const int ranks[], const int *weights)
{
    /* Weights of no edges may be null, and still make the graph a weighted one. */
    const int *given = weights ? weights : MPI_WEIGHTS_EMPTY;
    return (struct weft_neighbors){count, (int *)ranks,
                                   given == MPI_UNWEIGHTED ? nullptr : (int *)given};
}

int weft_api_dist_graph_create_adjacent(struct weft_comm *comm_old, int indegree,
                                        const int sources[], const int *sourceweights,
                                        int outdegree, const int destinations[],
                                        const int *destweights, struct weft_info *info, int,
                                        MPI_Comm *comm_dist_graph)
{
    int code;
    if ((code = check_ranks("sources", sources, indegree, comm_old->size)) ||
        (code = check_ranks("destinations", destinations, outdegree, comm_old->size)) ||
        (code = check_weights("sourceweights", sourceweights, indegree)) ||
        (code = check_weights("destweights", destweights, outdegree)))
        return code;
    return derive_with(
        comm_old,
        weft_graph_create_adjacent(neighbors_of(indegree, sources, sourceweights),
                                   neighbors_of(outdegree, destinations, destweights)),
        info, comm_dist_graph);
}

int weft_api_dist_graph_create(struct weft_comm *comm_old, int n, const int sources[],
                               const int degrees[], const int destinations[], const int *weights,
                               struct weft_info *info, int, MPI_Comm *comm_dist_graph)
{
    MPI_Count count = 0;
    for (int i = 0; i < n; count += degrees[i++])
        if (degrees[i] < 0)
            return weft_error(MPI_ERR_ARG, "degrees[%d] is %d", i, degrees[i]);
    int code;
    if ((code = check_ranks("sources", sources, n, comm_old->size)) ||
        (code = check_ranks("destinations", destinations, count, comm_old->size)) ||
        (code = check_weights("weights", weights, count)))
        return code;

    bool is_weighted = weights != MPI_UNWEIGHTED;
    struct weft_edge *edges = weft_allocate_zeroed((size_t)count + 1, sizeof *edges);
    for (MPI_Count i = 0, edge = 0; i < n; i++)
        for (int rest = degrees[i]; rest > 0; rest--, edge++)
            edges[edge] =
                (struct weft_edge){sources[i], destinations[edge], is_weighted ? weights[edge] : 0};
    struct weft_topology *graph;
    code = weft_graph_distribute(comm_old, edges, (size_t)count, is_weighted, &graph);
    free(edges);
    return code ? code : derive_with(comm_old, graph, info, comm_dist_graph);
}

int weft_api_dist_graph_neighbors_count(struct weft_comm *comm, int *indegree, int *outdegree,
                                        int *weighted)
{
    int code = weft_check_topology(comm, MPI_DIST_GRAPH);
    if (!code) {
        *indegree = weft_comm_indegree(comm);
        *outdegree = weft_comm_outdegree(comm);
        *weighted = comm->topology->sources.weights && comm->topology->destinations.weights;
    }
    return code;
}

static int list_neighbors(const char *name, const struct weft_neighbors *neighbors, int room,
                          int ranks[], int *weights)
{
    int code = copy_out(name, ranks, room, neighbors->ranks, neighbors->count);
    if (code || !neighbors->weights || weights == MPI_UNWEIGHTED || weights == MPI_WEIGHTS_EMPTY)
        return code;
    return copy_out("an array of weights", weights, room, neighbors->weights, neighbors->count);
}

int weft_api_dist_graph_neighbors(struct weft_comm *comm, int maxindegree, int sources[],
                                  int *sourceweights, int maxoutdegree, int destinations[],
                                  int *destweights)
{
    int code = weft_check_topology(comm, MPI_DIST_GRAPH);
    if (!code)
        code = list_neighbors("sources", &comm->topology->sources, maxindegree, sources,
                              sourceweights);
    return code ? code
                : list_neighbors("destinations", &comm->topology->destinations, maxoutdegree,
                                 destinations, destweights);
}
