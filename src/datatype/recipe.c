#include "datatype/recipe.h"

#include "util/fatal.h"

#include <stdlib.h>

static void add_argument(struct weft_recipe *recipe, const struct weft_argument *argument)
{
    enum weft_recipe_array array =
        argument->counts && recipe->large ? WEFT_LARGE_COUNTS : argument->array;
    MPI_Count used = recipe->lengths[array];
    MPI_Count *values =
        weft_reallocate(recipe->values[array], (size_t)(used + argument->length), sizeof *values);
    for (MPI_Count i = 0; i < argument->length; i++)
        values[used + i] = argument->counts ? argument->counts[i] : argument->ints[i];
    recipe->values[array] = values;
    recipe->lengths[array] += argument->length;
}

struct weft_recipe *weft_recipe_create(const struct weft_construction *call)
{
    struct weft_recipe *recipe = weft_allocate_zeroed(1, sizeof *recipe);
    atomic_init(&recipe->references, 1);
    recipe->combiner = call->combiner;
    recipe->large = call->large;
    for (size_t i = 0; i < WEFT_MAX_ARGUMENTS; i++)
        if (call->arguments[i].length > 0)
            add_argument(recipe, &call->arguments[i]);

    recipe->type_count = call->type_count;
    if (call->type_count > 0)
        recipe->types =
            weft_allocate_zeroed((size_t)call->type_count, sizeof(struct weft_datatype *));
    for (MPI_Count i = 0; i < call->type_count; i++) {
        recipe->types[i] = call->types[i];
        weft_datatype_retain(call->types[i]);
    }
    return recipe;
}

void weft_recipe_release(struct weft_recipe *recipe)
{
    if (!weft_reference_drop(&recipe->references))
        return;
    for (MPI_Count i = 0; i < recipe->type_count; i++)
        weft_datatype_release(recipe->types[i]);
    for (size_t i = 0; i < WEFT_RECIPE_ARRAYS; i++)
        free(recipe->values[i]);
    free(recipe->types);
    free(recipe);
}
