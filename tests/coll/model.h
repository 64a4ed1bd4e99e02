/* Arrays of ints that each rank may store and describe in its own way, with one type signature. */
#pragma once

#include "datatype/expect.h"

enum { UNTOUCHED = -7 };

/* Ints one after another; one in every two; the same in items of two ints; and running downwards.
 * Lengths are even, so that every form can hold them. */
enum form { DENSE, SPACED, SPACED_PAIRS, REVERSED, FORMS };

struct array {
    int *memory;
    int *base;
    int length;
    int stride;
    int ints_per_item;
    MPI_Datatype type;
};

static inline MPI_Datatype type_of(int stride, int ints_per_item)
{
    MPI_Datatype one, item;
    MPI_Type_create_resized(MPI_INT, 0, stride * (MPI_Aint)sizeof(int), &one);
    MPI_Type_contiguous(ints_per_item, one, &item);
    MPI_Type_commit(&item);
    MPI_Type_free(&one);
    return item;
}

static inline int memory_length(const struct array *array)
{
    return (array->length + 2) * abs(array->stride);
}

/* Filled with UNTOUCHED, as are its gaps and a guard at each end. */
static inline struct array array_create(int length, int form)
{
    static const int strides[] = {1, 2, 2, -1};
    form %= FORMS;
    struct array array = {
        .length = length, .stride = strides[form], .ints_per_item = form == SPACED_PAIRS ? 2 : 1};
    array.type = form == DENSE ? MPI_INT : type_of(array.stride, array.ints_per_item);
    array.memory = ints((size_t)memory_length(&array));
    for (int i = 0; i < memory_length(&array); i++)
        array.memory[i] = UNTOUCHED;
    array.base = array.memory + (form == REVERSED ? length : array.stride);
    return array;
}

static inline int items(const struct array *array, int length)
{
    return length / array->ints_per_item;
}

static inline int *at(const struct array *array, int index)
{
    return array->base + (long)index * array->stride;
}

/* The value at `index` of the block that goes from one rank to another. */
static inline int value(int from, int to, int index)
{
    return index * 1009 + from * 263 + to;
}

static inline void fill(const struct array *array, int first, int length, int from, int to)
{
    for (int i = 0; i < length; i++)
        *at(array, first + i) = value(from, to, i);
}

/* Checks a block, and wipes it. */
static inline void expect(const struct array *array, int first, int length, int from, int to)
{
    for (int i = 0; i < length; i++) {
        CHECK(*at(array, first + i) == value(from, to, i));
        *at(array, first + i) = UNTOUCHED;
    }
}

/* Checks that nothing was written but the blocks that were expected. */
static inline void array_destroy(struct array *array)
{
    for (int i = 0; i < memory_length(array); i++)
        CHECK(array->memory[i] == UNTOUCHED);
    if (array->type != MPI_INT)
        MPI_Type_free(&array->type);
    free(array->memory);
}

enum { MOST_RANKS = 64 };

/* Where each rank's block lies in an array: in ints, and in the array's items. */
struct plan {
    struct array array;
    int lengths[MOST_RANKS], firsts[MOST_RANKS];
    int counts[MOST_RANKS], displacements[MOST_RANKS];
};

/* Block lengths for the v forms: 0, 1 or 2 times the nominal one, alike in both directions. */
static inline int varied(int length, int a, int b)
{
    return (a + b + 1) % 3 * length;
}

/* Irregular blocks lie in falling order, with gaps between them. */
static inline struct plan plan_create(int length, bool irregular, int other_rank, int form)
{
    struct plan plan = {};
    int total = 0;
    CHECK(size <= MOST_RANKS);
    for (int step = 0; step < size; step++) {
        int i = irregular ? size - 1 - step : step;
        plan.lengths[i] = irregular ? varied(length, i, other_rank) : length;
        plan.firsts[i] = total;
        total += plan.lengths[i] + (irregular ? 2 : 0);
    }
    plan.array = array_create(total, form);
    for (int i = 0; i < size; i++) {
        plan.counts[i] = items(&plan.array, plan.lengths[i]);
        plan.displacements[i] = items(&plan.array, plan.firsts[i]);
    }
    return plan;
}
