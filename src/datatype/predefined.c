#include "datatype/predefined.h"

#include "datatype/datatype.h"
#include "layout/tree.h"

#define DECLARE_PAIR(handle, pair, Value, Index, ...)                                              \
    struct pair {                                                                                  \
        Value value;                                                                               \
        Index index;                                                                               \
    };                                                                                             \
    enum { pair##_size = sizeof(Value) + sizeof(Index) };

WEFT_PAIR_DATATYPES(DECLARE_PAIR)

/* The shape and layout of a pair, for each way in which it can be padded. */
#define ITEMS(pair, item_tree)                                                                     \
    &(struct weft_layout){.count = PTRDIFF_MAX / pair##_size,                                      \
                          .part = {0, pair##_size, item_tree},                                     \
                          .stride = sizeof(struct pair)}
#define PADDED_NOT(pair) .shape = {0, pair##_size, nullptr}
#define PADDED_AFTER(pair) PADDED_NOT(pair), .layout = ITEMS(pair, nullptr)
#define PADDED_INSIDE(pair)                                                                        \
    .shape = {0, pair##_size, &pair##_tree}, .layout = ITEMS(pair, &pair##_tree)

static struct weft_layout short_int_tree = {
    .count = 2,
    .offsets = (ptrdiff_t[]){0, offsetof(struct short_int, index)},
    .starts = (size_t[]){0, sizeof(short), short_int_size},
};

#define PREDEFINED(constant, Type)                                                                 \
    .kind = WEFT_KIND_DATATYPE, .committed = true, .handle = (constant), .basic = (constant),      \
    .extent = sizeof(Type), .alignment = alignof(Type)

#define BASIC(constant, Type, ...)                                                                 \
    [WEFT_DATATYPE_SLOT(constant)] = {                                                             \
        PREDEFINED(constant, Type),  .name = #constant, .size = sizeof(Type),                      \
        .true_extent = sizeof(Type), .elements = 1,     .shape = {0, sizeof(Type), nullptr}},

#define PAIR(constant, pair, Value, Index, value_type, index_type, padding)                        \
    [WEFT_DATATYPE_SLOT(constant)] = {PREDEFINED(constant, struct pair),                           \
                                      .name = #constant,                                           \
                                      .size = pair##_size,                                         \
                                      .true_extent = offsetof(struct pair, index) + sizeof(Index), \
                                      .elements = 2,                                               \
                                      PADDED_##padding(pair)},

struct weft_datatype weft_predefined_datatypes[WEFT_DATATYPE_SLOTS] = {
    WEFT_BASIC_DATATYPES(BASIC) WEFT_PAIR_DATATYPES(PAIR)};

#define MEMBERS(constant, pair, Value, Index, value_type, index_type, padding)                     \
    {constant, value_type, index_type},

static const struct {
    MPI_Datatype pair, value, index;
} pairs[] = {WEFT_PAIR_DATATYPES(MEMBERS)};

MPI_Datatype weft_datatype_pair_of(MPI_Datatype value, MPI_Datatype index)
{
    for (size_t i = 0; i < weft_length_of(pairs); i++)
        if (pairs[i].value == value && pairs[i].index == index)
            return pairs[i].pair;
    return MPI_DATATYPE_NULL;
}

MPI_Datatype weft_datatype_pair_value(MPI_Datatype pair)
{
    for (size_t i = 0; i < weft_length_of(pairs); i++)
        if (pairs[i].pair == pair)
            return pairs[i].value;
    return MPI_DATATYPE_NULL;
}
