/* ranks: 1 */
/* Random types against the model: bounds, packing, element counts and decoding. */
#include "model.h"

static void check_bounds(const struct model *model, MPI_Datatype type)
{
    MPI_Aint lb, extent;
    int bytes;
    MPI_Type_size(type, &bytes);
    CHECK(bytes == model->bytes);
    MPI_Type_get_extent(type, &lb, &extent);
    CHECK(lb == lb_of(model) && extent == extent_of(model));
    MPI_Type_get_true_extent(type, &lb, &extent);
    CHECK(lb == model->data.low && extent == model->data.high - model->data.low);
}

static void check_packing(const struct model *model, MPI_Datatype type, int count)
{
    struct items items = items_create(model, count);
    int first = draw(20), position = first, room;
    MPI_Pack_size(count, type, WORLD, &room);
    CHECK(room == items.bytes);
    size_t total = (size_t)first + (size_t)room + 64;
    unsigned char *packed = noise(total), *expected = memcpy(noise(total), packed, total);
    transfer(&items, expected + first, items.bytes, FROM_ITEMS);
    MPI_Pack(base_of(&items), count, type, packed, first + room, &position, WORLD);
    CHECK(position == first + room && memcmp(packed, expected, total) == 0);
    free(packed);
    free(expected);

    if (!overlaps(&items)) {
        packed = noise((size_t)room);
        expected = after_unpacking(&items, packed, room);
        position = 0;
        MPI_Unpack(packed, room, &position, base_of(&items), count, type, WORLD);
        CHECK(position == room && memcmp(items.memory, expected, items.span) == 0);
        free(packed);
        free(expected);
    }
    free(items.memory);
}

static void check_elements(const struct model *model)
{
    int whole = draw(3), part = draw(model->count), bytes = whole * (int)model->bytes, found;
    int elements = whole * (int)model->count + part;
    for (int i = 0; i < part; i++)
        bytes += model->entries[i].bytes;

    MPI_Status status = {};
    MPI_Status_set_elements(&status, model->type, elements);
    MPI_Get_count(&status, MPI_BYTE, &found);
    CHECK(found == bytes);
    MPI_Get_elements(&status, model->type, &found);
    CHECK(found == elements);
    MPI_Get_count(&status, model->type, &found);
    CHECK(found == (part == 0 ? whole : MPI_UNDEFINED));

    MPI_Status_set_elements(&status, MPI_BYTE, bytes + 1);
    MPI_Get_elements(&status, model->type, &found);
    CHECK(found == (model->entries[part].bytes == 1 ? elements + 1 : MPI_UNDEFINED));
}

/* `n` holds the integers, `a` the addresses and `c` the large counts, in the standard's order. */
static MPI_Datatype construct(int combiner, const int *n, const MPI_Aint *a, const MPI_Count *c,
                              const MPI_Datatype *types)
{
    MPI_Datatype type, old = types[0];
    if (combiner == MPI_COMBINER_DUP)
        MPI_Type_dup(old, &type);
    else if (combiner == MPI_COMBINER_CONTIGUOUS)
        MPI_Type_contiguous(n[0], old, &type);
    else if (combiner == MPI_COMBINER_VECTOR)
        MPI_Type_vector(n[0], n[1], n[2], old, &type);
    else if (combiner == MPI_COMBINER_HVECTOR)
        MPI_Type_create_hvector_c(c[0], c[1], c[2], old, &type);
    else if (combiner == MPI_COMBINER_INDEXED)
        MPI_Type_indexed(n[0], n + 1, n + 1 + n[0], old, &type);
    else if (combiner == MPI_COMBINER_HINDEXED)
        MPI_Type_create_hindexed(n[0], n + 1, a, old, &type);
    else if (combiner == MPI_COMBINER_INDEXED_BLOCK)
        MPI_Type_create_indexed_block(n[0], n[1], n + 2, old, &type);
    else if (combiner == MPI_COMBINER_HINDEXED_BLOCK)
        MPI_Type_create_hindexed_block(n[0], n[1], a, old, &type);
    else if (combiner == MPI_COMBINER_STRUCT)
        MPI_Type_create_struct(n[0], n + 1, a, types, &type);
    else if (combiner == MPI_COMBINER_RESIZED)
        MPI_Type_create_resized(old, a[0], a[1], &type);
    else if (combiner == MPI_COMBINER_SUBARRAY)
        MPI_Type_create_subarray(n[0], n + 1, n + 1 + n[0], n + 1 + 2 * n[0], n[1 + 3 * n[0]], old,
                                 &type);
    else
        MPI_Type_create_darray(n[0], n[1], n[2], n + 3, n + 3 + n[2], n + 3 + 2 * n[2],
                               n + 3 + 3 * n[2], n[3 + 4 * n[2]], old, &type);
    return type;
}

static void free_if_derived(MPI_Datatype type)
{
    MPI_Count lengths[4];
    int combiner;
    MPI_Type_get_envelope_c(type, lengths, lengths + 1, lengths + 2, lengths + 3, &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        MPI_Type_free(&type);
}

/* Makes the type again from what it tells of itself, following one member down. */
static MPI_Datatype rebuild(MPI_Datatype type)
{
    MPI_Count lengths[4], large[3] = {};
    int combiner, integers[2 * MOST_BLOCKS + 1] = {};
    MPI_Aint addresses[MOST_BLOCKS] = {};
    MPI_Datatype types[MOST_BLOCKS] = {};
    MPI_Type_get_envelope_c(type, lengths, lengths + 1, lengths + 2, lengths + 3, &combiner);
    if (combiner == MPI_COMBINER_NAMED)
        return type;
    MPI_Type_get_contents_c(type, lengths[0], lengths[1], lengths[2], lengths[3], integers,
                            addresses, large, types);
    if (lengths[3] > 0) {
        MPI_Datatype *member = &types[draw(lengths[3])], given = *member;
        *member = rebuild(given);
        free_if_derived(given);
    }
    MPI_Datatype copy = construct(combiner, integers, addresses, large, types);
    for (int i = 0; i < lengths[3]; i++)
        free_if_derived(types[i]);
    return copy;
}

static void trial(void)
{
    struct model model = random_model(1 + draw(5));
    check_bounds(&model, model.type);
    MPI_Type_commit(&model.type);
    check_packing(&model, model.type, draw(3));
    check_packing(&model, model.type, random_count(&model, 1, 700));
    if (model.count > 0)
        check_elements(&model);

    MPI_Datatype copy = rebuild(model.type);
    check_bounds(&model, copy);
    MPI_Type_commit(&copy);
    check_packing(&model, copy, 2);
    MPI_Type_free(&copy);
    model_free(&model);
}

int main(void)
{
    start(1);
    each_seed(sized(4000, 100000), trial);
    return finish();
}
