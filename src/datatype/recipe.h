/* The arguments that a derived datatype was made from, sorted as MPI_Type_get_contents gives them.
 */
#pragma once

#include "datatype/typemap.h"

enum weft_recipe_array { WEFT_INTEGERS, WEFT_ADDRESSES, WEFT_LARGE_COUNTS, WEFT_RECIPE_ARRAYS };

struct weft_recipe {
    atomic_long references;
    int combiner;
    bool large; /* made by a large-count constructor */
    MPI_Count lengths[WEFT_RECIPE_ARRAYS];
    MPI_Count *values[WEFT_RECIPE_ARRAYS];
    MPI_Count type_count;
    struct weft_datatype **types;
};

/* One argument of a constructor. Those given as `ints` are ints in both its forms. Those given as
 * `counts` go to WEFT_LARGE_COUNTS in the large-count form, and to `array` in the other. */
struct weft_argument {
    enum weft_recipe_array array;
    MPI_Count length;
    const MPI_Count *counts;
    const int *ints;
};

static inline struct weft_argument weft_ints_argument(const int *values, MPI_Count length)
{
    return (struct weft_argument){WEFT_INTEGERS, length, nullptr, values};
}

static inline struct weft_argument weft_counts_argument(const MPI_Count *values, MPI_Count length)
{
    return (struct weft_argument){WEFT_INTEGERS, length, values, nullptr};
}

static inline struct weft_argument weft_addresses_argument(const MPI_Count *values,
                                                           MPI_Count length)
{
    return (struct weft_argument){WEFT_ADDRESSES, length, values, nullptr};
}

enum { WEFT_MAX_ARGUMENTS = 8 };

/* A call of a constructor. The arguments that it does not use stay zero. */
struct weft_construction {
    int combiner;
    bool large;
    struct weft_argument arguments[WEFT_MAX_ARGUMENTS];
    MPI_Count type_count;
    struct weft_datatype *const *types;
};

/* Retains the types. */
struct weft_recipe *weft_recipe_create(const struct weft_construction *call);
void weft_recipe_release(struct weft_recipe *recipe);

/* Makes the uncommitted datatype that `map` describes, and releases the map in any case. */
int weft_datatype_create(struct weft_typemap *map, const struct weft_construction *call,
                         MPI_Datatype *handle);

/* A type made in the same way as a derived one, with no name or attributes. */
struct weft_datatype *weft_datatype_clone(const struct weft_datatype *type);
