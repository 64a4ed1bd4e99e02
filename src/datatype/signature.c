/* Converts between packed bytes and basic elements, by following how a type was made. */
#include "datatype/recipe.h"

enum unit { BYTES, ELEMENTS, UNITS };

/* A length of a type signature, in both units. */
struct length {
    MPI_Count in[UNITS];
};

static struct length length_of(const struct weft_datatype *type)
{
    return (struct length){{[BYTES] = type->size, [ELEMENTS] = type->elements}};
}

/* Moves `*passed` over as many items of `type`, up to `limit`, as end at or before `goal`. */
static MPI_Count pass_items(struct length *passed, const struct weft_datatype *type,
                            MPI_Count limit, enum unit unit, MPI_Count goal)
{
    if (type->size == 0)
        return limit;
    struct length item = length_of(type);
    MPI_Count items = (goal - passed->in[unit]) / item.in[unit];
    if (items > limit)
        items = limit;
    for (size_t i = 0; i < UNITS; i++)
        passed->in[i] += items * item.in[i];
    return items;
}

/* Passes the members of a structure that end before `goal`, and returns the one it lies in. */
static const struct weft_datatype *pass_members(struct length *passed,
                                                const struct weft_recipe *recipe, enum unit unit,
                                                MPI_Count goal)
{
    const MPI_Count *blocklengths =
        recipe->values[recipe->large ? WEFT_LARGE_COUNTS : WEFT_INTEGERS] + 1;
    MPI_Count i = 0;
    while (pass_items(passed, recipe->types[i], blocklengths[i], unit, goal) == blocklengths[i])
        i++;
    return recipe->types[i];
}

/* The longest start of one item that has whole elements and is no longer than `goal`, which is
 * less than the item's length. */
static struct length prefix(const struct weft_datatype *type, enum unit unit, MPI_Count goal)
{
    struct length passed = {};
    while (!weft_datatype_predefined(type)) {
        if (type->recipe->combiner == MPI_COMBINER_STRUCT) {
            type = pass_members(&passed, type->recipe, unit, goal);
        } else {
            type = type->recipe->types[0];
            pass_items(&passed, type, INT64_MAX, unit, goal);
        }
    }
    const struct weft_datatype *value =
        weft_datatype_from_handle(weft_datatype_pair_value(type->handle));
    if (value)
        pass_items(&passed, value, 1, unit, goal);
    return passed;
}

static MPI_Count convert(const struct weft_datatype *type, MPI_Count amount, enum unit from,
                         enum unit to)
{
    if (type->size == 0)
        return amount == 0 ? 0 : MPI_UNDEFINED;
    struct length item = length_of(type);
    MPI_Count rest = amount % item.in[from];
    struct length partial = rest == 0 ? (struct length){} : prefix(type, from, rest);
    weft_wide total = (weft_wide)(amount / item.in[from]) * item.in[to] + partial.in[to];
    return partial.in[from] == rest && total <= INT64_MAX ? (MPI_Count)total : MPI_UNDEFINED;
}

MPI_Count weft_datatype_elements_in(const struct weft_datatype *type, MPI_Count bytes)
{
    return convert(type, bytes, BYTES, ELEMENTS);
}

MPI_Count weft_datatype_bytes_of_elements(const struct weft_datatype *type, MPI_Count elements)
{
    return convert(type, elements, ELEMENTS, BYTES);
}
