/* The datatype constructors, but for those of arrays. */
#include "api/api.h"
#include "core/error.h"
#include "datatype/recipe.h"

int weft_api_type_contiguous(MPI_Count count, struct weft_datatype *oldtype, MPI_Datatype *newtype,
                             bool large)
{
    struct weft_typemap map = weft_typemap_of(oldtype, count);
    struct weft_construction call = {
        MPI_COMBINER_CONTIGUOUS, large, {weft_counts_argument(&count, 1)}, 1, &oldtype};
    return weft_datatype_create(&map, &call, newtype);
}

/* A constructor gives its strides or displacements either in items of the old type or in bytes. */
enum spacing { IN_ITEMS, IN_BYTES };

static weft_wide in_bytes(MPI_Count distance, enum spacing spacing,
                          const struct weft_datatype *oldtype)
{
    return spacing == IN_BYTES ? distance : (weft_wide)distance * oldtype->extent;
}

static struct weft_argument distances_argument(const MPI_Count *distances, MPI_Count count,
                                               enum spacing spacing)
{
    return spacing == IN_BYTES ? weft_addresses_argument(distances, count)
                               : weft_counts_argument(distances, count);
}

static int create_vector(int combiner, enum spacing spacing, MPI_Count count, MPI_Count blocklength,
                         MPI_Count stride, struct weft_datatype *oldtype, MPI_Datatype *newtype,
                         bool large)
{
    struct weft_typemap map = weft_typemap_of(oldtype, blocklength);
    weft_typemap_repeat(&map, count, in_bytes(stride, spacing, oldtype));
    struct weft_construction call = {
        .combiner = combiner,
        .large = large,
        .arguments = {weft_counts_argument(&count, 1), weft_counts_argument(&blocklength, 1),
                      distances_argument(&stride, 1, spacing)},
        .type_count = 1,
        .types = &oldtype,
    };
    return weft_datatype_create(&map, &call, newtype);
}

int weft_api_type_vector(MPI_Count count, MPI_Count blocklength, MPI_Count stride,
                         struct weft_datatype *oldtype, MPI_Datatype *newtype, bool large)
{
    return create_vector(MPI_COMBINER_VECTOR, IN_ITEMS, count, blocklength, stride, oldtype,
                         newtype, large);
}

int weft_api_type_create_hvector(MPI_Count count, MPI_Count blocklength, MPI_Count stride,
                                 struct weft_datatype *oldtype, MPI_Datatype *newtype, bool large)
{
    return create_vector(MPI_COMBINER_HVECTOR, IN_BYTES, count, blocklength, stride, oldtype,
                         newtype, large);
}

/* The indexed constructors and MPI_Type_create_struct. */
static int create_blocks(int combiner, enum spacing spacing, MPI_Count count,
                         const MPI_Count *blocklengths, const MPI_Count *displacements,
                         struct weft_datatype *const *types, MPI_Datatype *newtype, bool large)
{
    bool one_type = combiner != MPI_COMBINER_STRUCT;
    bool one_length =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;

    struct weft_typemap_list list = {};
    struct weft_typemap block = {};
    const struct weft_datatype *block_type = nullptr;
    MPI_Count block_length = 0;
    for (MPI_Count i = 0; i < count; i++) {
        const struct weft_datatype *type = types[one_type ? 0 : i];
        MPI_Count length = blocklengths[one_length ? 0 : i];
        /* Blocks that are alike share one shape, which also shows the list that they are. */
        if (type != block_type || length != block_length) {
            weft_typemap_release(&block);
            block = weft_typemap_of(type, length);
            block_type = type;
            block_length = length;
        }
        weft_typemap_list_append(&list, &block, in_bytes(displacements[i], spacing, type));
    }
    weft_typemap_release(&block);

    struct weft_typemap map = weft_typemap_list_finish(&list);
    struct weft_construction call = {
        .combiner = combiner,
        .large = large,
        .arguments = {weft_counts_argument(&count, 1),
                      weft_counts_argument(blocklengths, one_length ? 1 : count),
                      distances_argument(displacements, count, spacing)},
        .type_count = one_type ? 1 : count,
        .types = types,
    };
    return weft_datatype_create(&map, &call, newtype);
}

int weft_api_type_indexed(MPI_Count count, const MPI_Count *array_of_blocklengths,
                          const MPI_Count *array_of_displacements, struct weft_datatype *oldtype,
                          MPI_Datatype *newtype, bool large)
{
    return create_blocks(MPI_COMBINER_INDEXED, IN_ITEMS, count, array_of_blocklengths,
                         array_of_displacements, &oldtype, newtype, large);
}

int weft_api_type_create_hindexed(MPI_Count count, const MPI_Count *array_of_blocklengths,
                                  const MPI_Count *array_of_displacements,
                                  struct weft_datatype *oldtype, MPI_Datatype *newtype, bool large)
{
    return create_blocks(MPI_COMBINER_HINDEXED, IN_BYTES, count, array_of_blocklengths,
                         array_of_displacements, &oldtype, newtype, large);
}

int weft_api_type_create_indexed_block(MPI_Count count, MPI_Count blocklength,
                                       const MPI_Count *array_of_displacements,
                                       struct weft_datatype *oldtype, MPI_Datatype *newtype,
                                       bool large)
{
    return create_blocks(MPI_COMBINER_INDEXED_BLOCK, IN_ITEMS, count, &blocklength,
                         array_of_displacements, &oldtype, newtype, large);
}

int weft_api_type_create_hindexed_block(MPI_Count count, MPI_Count blocklength,
                                        const MPI_Count *array_of_displacements,
                                        struct weft_datatype *oldtype, MPI_Datatype *newtype,
                                        bool large)
{
    return create_blocks(MPI_COMBINER_HINDEXED_BLOCK, IN_BYTES, count, &blocklength,
                         array_of_displacements, &oldtype, newtype, large);
}

int weft_api_type_create_struct(MPI_Count count, const MPI_Count *array_of_blocklengths,
                                const MPI_Count *array_of_displacements,
                                struct weft_datatype *const *array_of_types, MPI_Datatype *newtype,
                                bool large)
{
    return create_blocks(MPI_COMBINER_STRUCT, IN_BYTES, count, array_of_blocklengths,
                         array_of_displacements, array_of_types, newtype, large);
}

int weft_api_type_create_resized(struct weft_datatype *oldtype, MPI_Count lb, MPI_Count extent,
                                 MPI_Datatype *newtype, bool large)
{
    struct weft_typemap map = weft_typemap_of(oldtype, 1);
    weft_typemap_resize(&map, lb, extent);
    struct weft_construction call = {
        .combiner = MPI_COMBINER_RESIZED,
        .large = large,
        .arguments = {weft_addresses_argument(&lb, 1), weft_addresses_argument(&extent, 1)},
        .type_count = 1,
        .types = &oldtype,
    };
    return weft_datatype_create(&map, &call, newtype);
}

int weft_api_type_dup(struct weft_datatype *oldtype, MPI_Datatype *newtype)
{
    struct weft_typemap map = weft_typemap_of(oldtype, 1);
    struct weft_construction call = {
        .combiner = MPI_COMBINER_DUP, .type_count = 1, .types = &oldtype};
    MPI_Datatype handle = MPI_DATATYPE_NULL;
    int error = weft_datatype_create(&map, &call, &handle);
    if (error)
        return error;

    struct weft_datatype *copy = (struct weft_datatype *)handle;
    copy->committed = oldtype->committed;
    error = weft_attributes_copy(&oldtype->attributes, oldtype->handle, &copy->attributes);
    if (error) {
        weft_attributes_delete_all(&copy->attributes, handle);
        weft_datatype_release(copy);
        return error;
    }
    *newtype = handle;
    return MPI_SUCCESS;
}
