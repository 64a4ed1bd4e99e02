/* ranks: 1 2 3 4 5 7 8 19 */
/* also with: TEST_STORED=1 */
/* Every reduction against a serial fold, across the thresholds of its algorithms: with MPI_SUM, and
 * with an operator that does not commute, on items with gaps that run up or down in memory. */
#include "forms.h"
#include "model.h"

enum call { REDUCE, ALLREDUCE, SCATTER_BLOCK, SCATTER, SCAN, EXSCAN, CALLS };

struct trial {
    enum call call;
    int length, form, root;
    bool in_place;
    MPI_Op op;
};

/* An int holds the map x -> ax + b modulo 2^16, with a in its high half. */
static int compose(int first, int second)
{
    uint32_t f = (uint32_t)first, g = (uint32_t)second;
    return (int)((g >> 16) * (f >> 16) << 16 | (((g >> 16) * f + g) & 0xffff));
}

static void compose_all(void *in, void *inout, int *count, MPI_Datatype *type)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(*type, &lb, &extent);
    long stride = extent / (long)sizeof(int);
    for (long i = 0; i < *count; i++)
        ((int *)inout)[i * stride] = compose(((int *)in)[i * stride], ((int *)inout)[i * stride]);
}

static int operand(int from, int index)
{
    return (int)((uint32_t)(value(from, 0, index % 100003) + 1) * 2654435761U >> 7 | 1U << 16);
}

static int fold(MPI_Op op, int ranks, int index)
{
    int total = operand(0, index);
    for (int i = 1; i < ranks; i++)
        total = op == MPI_SUM ? total + operand(i, index) : compose(total, operand(i, index));
    return total;
}

/* What one rank should get: `length` items from `first`, folded over the lowest `ranks`. */
struct share {
    int first, length, ranks;
};

static struct share share_of(struct trial trial, const int *counts)
{
    struct share share = {0, trial.length, size};
    if (trial.call == SCATTER || trial.call == SCATTER_BLOCK) {
        for (int i = 0; i < rank; i++)
            share.first += counts[i];
        share.length = counts[rank];
    } else if (trial.call == SCAN || trial.call == EXSCAN) {
        share.ranks = rank + (trial.call == SCAN);
    }
    if (share.ranks == 0 || (trial.call == REDUCE && rank != trial.root))
        share.length = 0;
    return share;
}

static void run(struct trial trial, const void *in, const struct array *out, const int *counts)
{
    if (trial.call == REDUCE)
        MPI_Reduce(in, rank == trial.root ? out->base : nullptr, trial.length, out->type, trial.op,
                   trial.root, WORLD);
    else if (trial.call == ALLREDUCE)
        MPI_Allreduce(in, out->base, trial.length, out->type, trial.op, WORLD);
    else if (trial.call == SCATTER_BLOCK)
        MPI_Reduce_scatter_block(in, out->base, counts[0], out->type, trial.op, WORLD);
    else if (trial.call == SCATTER)
        MPI_Reduce_scatter(in, out->base, counts, out->type, trial.op, WORLD);
    else if (trial.call == SCAN)
        MPI_Scan(in, out->base, trial.length, out->type, trial.op, WORLD);
    else
        MPI_Exscan(in, out->base, trial.length, out->type, trial.op, WORLD);
}

static void check_reduction(struct trial trial)
{
    int counts[MOST_RANKS] = {}, block = (trial.length + size - 1) / size;
    if (trial.call == SCATTER || trial.call == SCATTER_BLOCK) {
        trial.length = 0;
        for (int i = 0; i < size; i++) {
            counts[i] = trial.call == SCATTER ? varied(block, i, 0) + (i == 3) : block;
            trial.length += counts[i];
        }
    }
    struct share share = share_of(trial, counts);
    bool in_place = trial.in_place && (trial.call != REDUCE || rank == trial.root);
    struct array in = array_create(trial.length, trial.form);
    struct array out = array_create(trial.length, trial.form);
    const struct array *source = in_place ? &out : &in;
    for (int i = 0; i < trial.length; i++)
        *at(source, i) = operand(rank, i);

    run(trial, in_place ? MPI_IN_PLACE : in.base, &out, counts);

    for (int i = 0; i < share.length; i++) {
        CHECK(*at(&out, i) == fold(trial.op, share.ranks, share.first + i));
        *at(&out, i) = UNTOUCHED;
    }
    for (int i = 0; i < trial.length; i++) {
        CHECK(in_place || *at(&in, i) == operand(rank, i));
        *at(source, i) = UNTOUCHED;
    }
    array_destroy(&in);
    array_destroy(&out);
}

static void check_length(int length, int variants, MPI_Op user_op)
{
    static const int forms[] = {DENSE, SPACED, DENSE, REVERSED};
    static int turn;
    for (enum call call = REDUCE; call < CALLS; call++) {
        for (int i = 0; i < variants; i++, turn++) {
            int kind = turn / 2 % LENGTH(forms);
            check_reduction((struct trial){call, length, forms[kind], turn % size, turn % 2,
                                           kind == 0 ? MPI_SUM : user_op});
        }
    }
}

int main(void)
{
    start(ANY_SIZE);
    MPI_Op user_op;
    MPI_Op_create(compose_all, 0, &user_op);

    const int shorter[] = {0, 1, 37, 2047, 2049};
    for (int i = 0; i < LENGTH(shorter); i++)
        check_length(shorter[i], 8, user_op);
    for (int root = 0; root < size; root++)
        check_reduction((struct trial){REDUCE, 3, SPACED, root, root % 2, user_op});

    /* Just short of slices; slices; and a last segment that leaves most ranks with nothing. */
    int variants = full || size <= 3 ? 8 : size <= 8 ? 2 : 1;
    check_length(4096 * size - 1, variants, user_op);
    check_length(4096 * size, variants, user_op);
    check_length(131072 + 1, variants, user_op);

    MPI_Op_free(&user_op);
    return finish();
}
