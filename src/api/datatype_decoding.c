/* Telling how a datatype was made. */
#include "api/api.h"
#include "core/error.h"
#include "datatype/recipe.h"

#include <limits.h>

int weft_api_type_get_envelope_c(struct weft_datatype *datatype, MPI_Count *num_integers,
                                 MPI_Count *num_addresses, MPI_Count *num_large_counts,
                                 MPI_Count *num_datatypes, int *combiner)
{
    static const struct weft_recipe named = {.combiner = MPI_COMBINER_NAMED};
    const struct weft_recipe *recipe = datatype->recipe ? datatype->recipe : &named;
    *num_integers = recipe->lengths[WEFT_INTEGERS];
    *num_addresses = recipe->lengths[WEFT_ADDRESSES];
    *num_large_counts = recipe->lengths[WEFT_LARGE_COUNTS];
    *num_datatypes = recipe->type_count;
    *combiner = recipe->combiner;
    return MPI_SUCCESS;
}

static int check_fits_ints(const struct weft_datatype *type)
{
    if (type->recipe && (type->recipe->large || type->recipe->lengths[WEFT_INTEGERS] > INT_MAX))
        return weft_error(
            MPI_ERR_TYPE,
            "the datatype has large counts, which only the _c form of this call can return");
    return MPI_SUCCESS;
}

int weft_api_type_get_envelope(struct weft_datatype *datatype, int *num_integers,
                               int *num_addresses, int *num_datatypes, int *combiner)
{
    int error = check_fits_ints(datatype);
    if (error)
        return error;
    MPI_Count integers, addresses, large_counts, datatypes;
    weft_api_type_get_envelope_c(datatype, &integers, &addresses, &large_counts, &datatypes,
                                 combiner);
    *num_integers = (int)integers;
    *num_addresses = (int)addresses;
    *num_datatypes = (int)datatypes;
    return MPI_SUCCESS;
}

static int check_room(const char *what, MPI_Count needed, MPI_Count room, const void *array)
{
    if (room < needed)
        return weft_error(MPI_ERR_ARG, "max_%s is %lld, but the datatype has %lld", what,
                          (long long)room, (long long)needed);
    if (needed > 0 && !array)
        return weft_error(MPI_ERR_ARG, "array_of_%s is a null pointer", what);
    return MPI_SUCCESS;
}

int weft_api_type_get_contents_c(struct weft_datatype *datatype, MPI_Count max_integers,
                                 MPI_Count max_addresses, MPI_Count max_large_counts,
                                 MPI_Count max_datatypes, int *array_of_integers,
                                 MPI_Aint *array_of_addresses, MPI_Count *array_of_large_counts,
                                 MPI_Datatype *array_of_datatypes)
{
    const struct weft_recipe *recipe = datatype->recipe;
    if (!recipe)
        return weft_error(MPI_ERR_TYPE, "a predefined datatype has no contents");
    const MPI_Count *lengths = recipe->lengths;
    int error = check_room("integers", lengths[WEFT_INTEGERS], max_integers, array_of_integers);
    if (!error)
        error = check_room("addresses", lengths[WEFT_ADDRESSES], max_addresses, array_of_addresses);
    if (!error)
        error = check_room("large_counts", lengths[WEFT_LARGE_COUNTS], max_large_counts,
                           array_of_large_counts);
    if (!error)
        error = check_room("datatypes", recipe->type_count, max_datatypes, array_of_datatypes);
    if (error)
        return error;

    for (MPI_Count i = 0; i < lengths[WEFT_INTEGERS]; i++)
        array_of_integers[i] = (int)recipe->values[WEFT_INTEGERS][i];
    for (MPI_Count i = 0; i < lengths[WEFT_ADDRESSES]; i++)
        array_of_addresses[i] = recipe->values[WEFT_ADDRESSES][i];
    for (MPI_Count i = 0; i < lengths[WEFT_LARGE_COUNTS]; i++)
        array_of_large_counts[i] = recipe->values[WEFT_LARGE_COUNTS][i];
    for (MPI_Count i = 0; i < recipe->type_count; i++) {
        const struct weft_datatype *type = recipe->types[i];
        array_of_datatypes[i] =
            (weft_datatype_predefined(type) ? type : weft_datatype_clone(type))->handle;
    }
    return MPI_SUCCESS;
}

int weft_api_type_get_contents(struct weft_datatype *datatype, int max_integers, int max_addresses,
                               int max_datatypes, int *array_of_integers,
                               MPI_Aint *array_of_addresses, MPI_Datatype *array_of_datatypes)
{
    int error = check_fits_ints(datatype);
    if (error)
        return error;
    return weft_api_type_get_contents_c(datatype, max_integers, max_addresses, 0, max_datatypes,
                                        array_of_integers, array_of_addresses, nullptr,
                                        array_of_datatypes);
}
