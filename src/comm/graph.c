#include "comm/graph.h"

#include "coll/algorithms.h"
#include "coll/coll.h"
#include "util/fatal.h"

static struct weft_neighbors copy_of(struct weft_neighbors neighbors)
{
    int count = neighbors.count;
    return (struct weft_neighbors){count, weft_topology_array(neighbors.ranks, count),
                                   neighbors.weights ? weft_topology_array(neighbors.weights, count)
                                                     : nullptr};
}

struct weft_neighbors weft_graph_neighbors(const struct weft_topology *graph, int rank)
{
    int first = rank > 0 ? graph->index[rank - 1] : 0;
    return (struct weft_neighbors){graph->index[rank] - first, graph->edges + first, nullptr};
}

struct weft_topology *weft_graph_create(int nodes, const int index[], const int edges[], int rank)
{
    struct weft_topology *graph = weft_topology_create(MPI_GRAPH);
    graph->index = weft_topology_array(index, nodes);
    graph->edges = weft_topology_array(edges, index[nodes - 1]);
    graph->sources = copy_of(weft_graph_neighbors(graph, rank));
    graph->destinations = copy_of(graph->sources);
    return graph;
}

struct weft_topology *weft_graph_create_adjacent(struct weft_neighbors sources,
                                                 struct weft_neighbors destinations)
{
    struct weft_topology *graph = weft_topology_create(MPI_DIST_GRAPH);
    graph->sources = copy_of(sources);
    graph->destinations = copy_of(destinations);
    return graph;
}

/* ---- Edges that any process may name ---- */

/* Edges, sorted by the rank that they go to or came from. Sizes and places are in bytes. */
struct mail {
    struct weft_edge *edges;
    size_t count;
    MPI_Count *sizes;
    MPI_Aint *places;
};

static struct mail open_mail(int ranks)
{
    return (struct mail){.sizes = weft_allocate_zeroed(ranks, sizeof(MPI_Count)),
                         .places = weft_allocate_zeroed(ranks, sizeof(MPI_Aint))};
}

/* Once the sizes are known. */
static struct weft_blocks make_room(struct mail *mail, int ranks)
{
    for (int rank = 0; rank < ranks; rank++) {
        mail->places[rank] = (MPI_Aint)(mail->count * sizeof *mail->edges);
        mail->count += (size_t)mail->sizes[rank] / sizeof *mail->edges;
    }
    mail->edges = weft_allocate_zeroed(mail->count + 1, sizeof *mail->edges);
    return weft_blocks_irregular(mail->edges, mail->sizes, mail->places, weft_datatype_byte());
}

static void close_mail(struct mail *mail)
{
    free(mail->edges);
    free(mail->sizes);
    free(mail->places);
}

/* Adds to the sizes, and also files the edges if there is room for them. A loop goes once. */
static void address_edges(struct mail *mail, const struct weft_edge edges[], size_t count)
{
    for (const struct weft_edge *edge = edges; edge < edges + count; edge++) {
        int ends[] = {edge->source, edge->destination};
        for (int end = edge->source == edge->destination; end < 2; end++) {
            if (mail->edges)
                mail->edges[(mail->places[ends[end]] + mail->sizes[ends[end]]) / sizeof *edge] =
                    *edge;
            mail->sizes[ends[end]] += sizeof *edge;
        }
    }
}

static struct weft_topology *graph_of(const struct mail *mail, int rank, bool is_weighted)
{
    struct weft_topology *graph = weft_topology_create(MPI_DIST_GRAPH);
    struct weft_neighbors *sides[] = {&graph->sources, &graph->destinations};
    for (int side = 0; side < 2; side++) {
        struct weft_neighbors *neighbors = sides[side];
        neighbors->ranks = weft_topology_array(nullptr, (int)mail->count);
        neighbors->weights = is_weighted ? weft_topology_array(nullptr, (int)mail->count) : nullptr;
        for (const struct weft_edge *edge = mail->edges; edge < mail->edges + mail->count; edge++) {
            int ends[] = {edge->source, edge->destination};
            if (ends[1 - side] != rank)
                continue;
            if (is_weighted)
                neighbors->weights[neighbors->count] = edge->weight;
            neighbors->ranks[neighbors->count++] = ends[side];
        }
    }
    return graph;
}

int weft_graph_distribute(struct weft_comm *comm, const struct weft_edge edges[], size_t count,
                          bool is_weighted, struct weft_topology **made)
{
    struct mail out = open_mail(comm->size), in = open_mail(comm->size);
    address_edges(&out, edges, count);
    int code = weft_coll_alltoall(out.sizes, in.sizes, sizeof *in.sizes, comm);
    if (!code) {
        struct weft_blocks outgoing = make_room(&out, comm->size);
        struct weft_blocks incoming = make_room(&in, comm->size);
        memset(out.sizes, 0, comm->size * sizeof *out.sizes);
        address_edges(&out, edges, count);
        struct weft_schedule schedule;
        weft_schedule_begin(&schedule, comm);
        weft_emit_alltoall(&schedule, &outgoing, &incoming);
        code = weft_schedule_end(&schedule);
    }
    *made = code ? nullptr : graph_of(&in, comm->rank, is_weighted);
    close_mail(&out);
    close_mail(&in);
    return code;
}
