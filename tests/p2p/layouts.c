/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always; WEFT_SINGLE_COPY=off; WEFT_CHECKSUM=1 */
/* The two ends of a message may have different layouts, whose datatypes may be freed at once. */
#include "ring.h"

enum { LAYOUTS = 4, MOST = 300007, ROOM = 3 * MOST, GAP = -1 };

/* Runs of `run` ints, `stride` ints apart. */
static const struct layout {
    int run, stride;
} layouts[LAYOUTS] = {{1, 1}, {1, 2}, {7, 9}, {1021, 1100}};

static int out[ROOM], in[ROOM];

static int place(struct layout layout, int index)
{
    return index / layout.run * layout.stride + index % layout.run;
}

/* `count` ints at absolute addresses; the last run may be short. */
static MPI_Datatype make_type(struct layout layout, const int *base, int count)
{
    int rest = count % layout.run, lengths[] = {1, rest};
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, MPI_INT}, type;
    MPI_Aint addresses[2];
    MPI_Get_address(base, &addresses[0]);
    MPI_Get_address(base + place(layout, count - rest), &addresses[1]);
    MPI_Type_vector(count / layout.run, layout.run, layout.stride, MPI_INT, &parts[0]);
    MPI_Type_create_struct(2, lengths, addresses, parts, &type);
    MPI_Type_free(&parts[0]);
    MPI_Type_commit(&type);
    return type;
}

static void post(struct layout layout, int room, MPI_Request *request)
{
    MPI_Datatype type = make_type(layout, in, room);
    MPI_Irecv(MPI_BOTTOM, 1, type, previous, 0, WORLD, request);
    MPI_Type_free(&type);
}

static void transfer(struct layout from, struct layout to, int count, bool receive_first)
{
    int room = count + 10, span = place(to, room) + 1;
    for (int i = 0; i < count; i++)
        out[place(from, i)] = i + rank;
    memset(in, GAP, span * sizeof *in);

    MPI_Request requests[2];
    MPI_Status statuses[2];
    if (receive_first)
        post(to, room, &requests[0]);
    MPI_Barrier(WORLD);
    MPI_Datatype type = make_type(from, out, count);
    MPI_Isend(MPI_BOTTOM, 1, type, next, 0, WORLD, &requests[1]);
    MPI_Type_free(&type);
    if (!receive_first) {
        MPI_Probe(previous, 0, WORLD, MPI_STATUS_IGNORE);
        post(to, room, &requests[0]);
    }
    MPI_Waitall(2, requests, statuses);

    CHECK(describes(&statuses[0], previous, 0, count));
    for (int i = 0; i < count; i++) {
        CHECK(in[place(to, i)] == i + previous);
        in[place(to, i)] = GAP;
    }
    CHECK(is_untouched(in, span * sizeof *in));
}

int main(void)
{
    start_ring();
    static const int counts[] = {0, 1, 9, 200, 8192, 8193, 40001, MOST};
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++)
        for (int from = 0; from < LAYOUTS; from++)
            for (int to = 0; to < LAYOUTS; to++)
                for (int receive_first = 0; receive_first < 2; receive_first++)
                    transfer(layouts[from], layouts[to], counts[c], receive_first);
    return finish();
}
