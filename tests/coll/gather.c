/* ranks: 1 2 3 4 5 7 8 19 */
/* also with: TEST_STORED=1 */
/* Gather, scatter and allgather, with their v forms. Ignored arguments are given bad values. */
#include "forms.h"
#include "model.h"

struct trial {
    int length, root, form;
    bool irregular, in_place;
};

/* One side of a call. */
struct side {
    void *base;
    int count;
    MPI_Datatype type;
    const int *counts, *displacements;
};

static const struct side ignored = {nullptr, -1, MPI_DATATYPE_NULL, nullptr, nullptr};
static const struct side in_place = {MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, nullptr, nullptr};

static struct side side_of_array(const struct array *array)
{
    return (struct side){array->base, items(array, array->length), array->type, nullptr, nullptr};
}

static struct side side_of_plan(const struct plan *plan)
{
    return (struct side){plan->array.base, plan->counts[0], plan->array.type, plan->counts,
                         plan->displacements};
}

/* A root of -1 makes it an allgather. */
static void check_gather(struct trial trial)
{
    struct plan all = plan_create(trial.length, trial.irregular, 0, trial.form);
    struct array own = array_create(all.lengths[rank], trial.form * 3);
    bool receives = trial.root == -1 || rank == trial.root;
    struct side out = side_of_array(&own), in = receives ? side_of_plan(&all) : ignored;
    fill(&own, 0, own.length, rank, 0);
    if (trial.in_place && receives) {
        fill(&all.array, all.firsts[rank], own.length, rank, 0);
        out = in_place;
    }

    if (trial.root == -1 && trial.irregular)
        MPI_Allgatherv(out.base, out.count, out.type, in.base, in.counts, in.displacements, in.type,
                       WORLD);
    else if (trial.root == -1)
        MPI_Allgather(out.base, out.count, out.type, in.base, in.count, in.type, WORLD);
    else if (trial.irregular)
        MPI_Gatherv(out.base, out.count, out.type, in.base, in.counts, in.displacements, in.type,
                    trial.root, WORLD);
    else
        MPI_Gather(out.base, out.count, out.type, in.base, in.count, in.type, trial.root, WORLD);

    for (int i = 0; receives && i < size; i++)
        expect(&all.array, all.firsts[i], all.lengths[i], i, 0);
    expect(&own, 0, own.length, rank, 0);
    array_destroy(&own);
    array_destroy(&all.array);
}

static void check_scatter(struct trial trial)
{
    struct plan all = plan_create(trial.length, trial.irregular, 0, trial.form);
    struct array own = array_create(all.lengths[rank], trial.form * 3);
    bool sends = rank == trial.root, stays = sends && trial.in_place;
    struct side out = sends ? side_of_plan(&all) : ignored;
    struct side in = stays ? in_place : side_of_array(&own);
    for (int i = 0; sends && i < size; i++)
        fill(&all.array, all.firsts[i], all.lengths[i], 0, i);

    if (trial.irregular)
        MPI_Scatterv(out.base, out.counts, out.displacements, out.type, in.base, in.count, in.type,
                     trial.root, WORLD);
    else
        MPI_Scatter(out.base, out.count, out.type, in.base, in.count, in.type, trial.root, WORLD);

    for (int i = 0; sends && i < size; i++)
        expect(&all.array, all.firsts[i], all.lengths[i], 0, i);
    if (!stays)
        expect(&own, 0, own.length, 0, rank);
    array_destroy(&own);
    array_destroy(&all.array);
}

int main(void)
{
    start(ANY_SIZE);
    const int lengths[] = {0, 2, 100, 1500, 10000};
    for (int i = 0; i < LENGTH(lengths); i++) {
        for (int variant = 0; variant < 8; variant++) {
            struct trial trial = {.length = lengths[i],
                                  .root = (i + variant) % size,
                                  .form = variant & 4 ? rank + i : DENSE,
                                  .irregular = variant & 1,
                                  .in_place = variant & 2};
            check_gather(trial);
            check_scatter(trial);
            trial.root = -1;
            check_gather(trial);
        }
    }
    return finish();
}
