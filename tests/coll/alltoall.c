/* ranks: 1 2 3 4 5 7 8 19 */
/* also with: TEST_STORED=1 */
/* The three all-to-alls, relayed and direct, in place and not. */
#include "forms.h"
#include "model.h"

enum call { REGULAR, V_FORM, W_FORM, CALLS };

struct typed_blocks {
    int counts[MOST_RANKS], offsets[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
};

/* Every other block is described as a single item of a type of its own. */
static struct typed_blocks typed_blocks_create(const struct plan *plan)
{
    struct typed_blocks blocks;
    for (int i = 0; i < size; i++) {
        blocks.counts[i] = i % 2 ? 1 : plan->counts[i];
        blocks.offsets[i] = plan->firsts[i] * plan->array.stride * (int)sizeof(int);
        MPI_Type_contiguous(i % 2 ? plan->counts[i] : 1, plan->array.type, &blocks.types[i]);
        MPI_Type_commit(&blocks.types[i]);
    }
    return blocks;
}

static void alltoallw(const void *sendbuf, const struct plan *out, const struct plan *in)
{
    struct typed_blocks sent = typed_blocks_create(out), received = typed_blocks_create(in);
    bool in_place = sendbuf == MPI_IN_PLACE;
    MPI_Alltoallw(sendbuf, in_place ? nullptr : sent.counts, in_place ? nullptr : sent.offsets,
                  in_place ? nullptr : sent.types, in->array.base, received.counts,
                  received.offsets, received.types, WORLD);
    for (int i = 0; i < size; i++) {
        MPI_Type_free(&sent.types[i]);
        MPI_Type_free(&received.types[i]);
    }
}

static void check_alltoall(enum call call, int length, int form, bool in_place)
{
    struct plan out = plan_create(length, call != REGULAR, rank, form * 3);
    struct plan in = plan_create(length, call != REGULAR, rank, form);
    struct plan *source = in_place ? &in : &out;
    const void *sendbuf = in_place ? MPI_IN_PLACE : out.array.base;
    MPI_Datatype sendtype = in_place ? MPI_DATATYPE_NULL : out.array.type;
    for (int i = 0; i < size; i++)
        fill(&source->array, source->firsts[i], source->lengths[i], rank, i);

    if (call == REGULAR)
        MPI_Alltoall(sendbuf, out.counts[0], sendtype, in.array.base, in.counts[0], in.array.type,
                     WORLD);
    else if (call == V_FORM)
        MPI_Alltoallv(sendbuf, in_place ? nullptr : out.counts,
                      in_place ? nullptr : out.displacements, sendtype, in.array.base, in.counts,
                      in.displacements, in.array.type, WORLD);
    else
        alltoallw(sendbuf, &out, &in);

    for (int i = 0; i < size; i++) {
        expect(&in.array, in.firsts[i], in.lengths[i], i, rank);
        if (!in_place)
            expect(&out.array, out.firsts[i], out.lengths[i], rank, i);
    }
    array_destroy(&out.array);
    array_destroy(&in.array);
}

/* Data flows only upwards, so the two directions of a pair differ. */
static void check_one_way(void)
{
    int sendcounts[MOST_RANKS], recvcounts[MOST_RANKS], places[MOST_RANKS];
    int out[MOST_RANKS], in[MOST_RANKS];
    for (int i = 0; i < size; i++) {
        sendcounts[i] = i > rank;
        recvcounts[i] = i < rank;
        places[i] = i;
        out[i] = value(rank, i, 0);
        in[i] = UNTOUCHED;
    }
    MPI_Alltoallv(out, sendcounts, places, MPI_INT, in, recvcounts, places, MPI_INT, WORLD);
    for (int i = 0; i < size; i++)
        CHECK(in[i] == (i < rank ? value(i, rank, 0) : UNTOUCHED));
}

int main(void)
{
    start(ANY_SIZE);
    const int lengths[] = {0, 2, 4 * size, 4 * size + 2, size > 8 ? 500 : 10000};
    for (int i = 0; i < LENGTH(lengths); i++)
        for (enum call call = REGULAR; call < CALLS; call++)
            for (int variant = 0; variant < 4; variant++)
                check_alltoall(call, lengths[i], variant & 2 ? rank + i : DENSE, variant & 1);
    check_one_way();
    return finish();
}
