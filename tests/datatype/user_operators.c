/* ranks: 1 3 */
/* A user's operator gets the lower rank on its left, and items laid out as the datatype says. */
#include "model.h"

static const struct model *current;

/* Neither commutes nor associates, so any other order shows. */
static unsigned char mix(unsigned char left, unsigned char right)
{
    return (unsigned char)(3 * left + 5 * right);
}

static void mix_items_c(void *in, void *inout, MPI_Count *count, MPI_Datatype *type)
{
    CHECK(*type == current->type && *count > 0);
    for (MPI_Count item = 0; item < *count; item++) {
        for (long i = 0; i < current->count; i++) {
            uintptr_t offset = (uintptr_t)(item * extent_of(current) + current->entries[i].offset);
            unsigned char *left = (void *)((uintptr_t)in + offset);
            unsigned char *right = (void *)((uintptr_t)inout + offset);
            for (int b = 0; b < current->entries[i].bytes; b++)
                right[b] = mix(left[b], right[b]);
        }
    }
    /* These are the function's own copies. */
    *count = -1;
    *type = MPI_DATATYPE_NULL;
}

static void mix_items(void *in, void *inout, int *count, MPI_Datatype *type)
{
    mix_items_c(in, inout, &(MPI_Count){*count}, type);
    *count = -1;
}

static MPI_Op ops[2];

/* Up to three ranks are combined from left to right. */
static void trial(void)
{
    struct model model = random_model(1 + draw(3));
    MPI_Type_commit(&model.type);
    current = &model;
    long count = draw(4) ? random_count(&model, 1, 100) : 200000 / (labs(extent_of(&model)) + 8);
    count = least(count, 200000 / (model.bytes + 1));
    struct items in = items_create(&model, count), out = items_create(&model, count);
    if (!overlaps(&out)) {
        bool in_place = draw(2);
        unsigned char *total = nullptr;
        for (int i = 0; i < size; i++) {
            unsigned char *values = noise((size_t)in.bytes);
            if (i == rank)
                transfer(in_place ? &out : &in, values, in.bytes, INTO_ITEMS);
            for (long b = 0; total && b < in.bytes; b++)
                values[b] = mix(total[b], values[b]);
            free(total);
            total = values;
        }
        unsigned char *expected = after_unpacking(&out, total, out.bytes);
        MPI_Allreduce(in_place ? MPI_IN_PLACE : base_of(&in), base_of(&out), (int)count, model.type,
                      ops[draw(2)], WORLD);
        CHECK(memcmp(out.memory, expected, out.span) == 0);
        free(expected);
        free(total);
    }
    free(in.memory);
    free(out.memory);
    model_free(&model);
    current = nullptr;
}

static void check_local(void)
{
    struct model byte = {.type = MPI_BYTE};
    add_entry(&byte, 0, 1);
    current = &byte;
    unsigned char in[] = {1, 2}, inout[] = {10, 20};
    MPI_Reduce_local(in, inout, 2, MPI_BYTE, ops[0]);
    CHECK(in[0] == 1 && in[1] == 2 && inout[0] == 53 && inout[1] == 106);
    model_free(&byte);
    current = nullptr;
}

int main(void)
{
    start(ANY_SIZE);
    int commutes;
    MPI_Op_create(mix_items, 0, &ops[0]);
    MPI_Op_create_c(mix_items_c, 7, &ops[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Op_commutative(ops[i], &commutes);
        CHECK(commutes == i);
    }
    MPI_Op_commutative(MPI_SUM, &commutes);
    CHECK(commutes);

    check_local();
    each_seed(sized(400, 10000), trial);
    for (int i = 0; i < 2; i++) {
        MPI_Op_free(&ops[i]);
        CHECK(ops[i] == MPI_OP_NULL);
    }
    return finish();
}
