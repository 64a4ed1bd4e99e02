/* Random derived datatypes, each beside its type map written out as the standard defines it. */
#pragma once

#include "expect.h"

enum { MOST_ENTRIES = 2000, MOST_SPAN = 1 << 18, MOST_BLOCKS = 24, MOST_DIMENSIONS = 3 };

static uint64_t random_state;

/* From 0 to limit - 1. */
static inline int draw(long limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int)((random_state >> 33) % (uint64_t)limit);
}

static inline long least(long a, long b)
{
    return a < b ? a : b;
}

static inline long most(long a, long b)
{
    return a > b ? a : b;
}

struct bounds {
    bool present;
    MPI_Aint low, high;
};

struct model {
    MPI_Datatype type;
    bool derived;
    struct entry {
        MPI_Aint offset;
        int bytes;
    } *entries;
    long count, bytes;
    long alignment;
    struct bounds data, markers;
};

static inline void widen(struct bounds *bounds, MPI_Aint low, MPI_Aint high)
{
    *bounds = bounds->present
                  ? (struct bounds){true, least(bounds->low, low), most(bounds->high, high)}
                  : (struct bounds){true, low, high};
}

static inline MPI_Aint lb_of(const struct model *model)
{
    return model->markers.present ? model->markers.low : model->data.low;
}

static inline MPI_Aint extent_of(const struct model *model)
{
    if (model->markers.present)
        return model->markers.high - model->markers.low;
    long step = most(model->alignment, 1);
    return (model->data.high - model->data.low + step - 1) / step * step;
}

static inline void add_entry(struct model *model, MPI_Aint offset, int bytes)
{
    if ((model->count & (model->count - 1)) == 0) {
        model->entries = reallocarray(model->entries, 2 * model->count + 1, sizeof(struct entry));
        CHECK(model->entries);
    }
    model->entries[model->count++] = (struct entry){offset, bytes};
    model->bytes += bytes;
    widen(&model->data, offset, offset + bytes);
}

static inline void add_items(struct model *model, const struct model *old, long count,
                             MPI_Aint offset)
{
    for (long item = 0; item < count; item++, offset += extent_of(old)) {
        for (long i = 0; i < old->count; i++)
            add_entry(model, offset + old->entries[i].offset, old->entries[i].bytes);
        if (old->markers.present)
            widen(&model->markers, offset + old->markers.low, offset + old->markers.high);
        model->alignment = most(model->alignment, old->alignment);
    }
}

static inline void model_free(struct model *model)
{
    if (model->derived)
        MPI_Type_free(&model->type);
    free(model->entries);
}

static inline struct model random_predefined(void)
{
    static const struct {
        MPI_Datatype type;
        int bytes, alignment, index_offset;
    } types[] = {
        {MPI_CHAR, 1, 1, 0},      {MPI_SHORT, 2, 2, 0},           {MPI_INT, 4, 4, 0},
        {MPI_DOUBLE, 8, 8, 0},    {MPI_C_FLOAT_COMPLEX, 8, 4, 0}, {MPI_INTEGER16, 16, 16, 0},
        {MPI_SHORT_INT, 2, 4, 4}, {MPI_DOUBLE_INT, 8, 8, 8}};
    int pick = draw(2) ? draw(4) : draw(LENGTH(types));
    struct model model = {.type = types[pick].type, .alignment = types[pick].alignment};
    add_entry(&model, 0, types[pick].bytes);
    if (types[pick].index_offset)
        add_entry(&model, types[pick].index_offset, sizeof(int));
    return model;
}

/* A number of copies of `old` that keeps the model small: usually few, and rarely none. */
static inline int random_count(const struct model *old, long copies_already, long limit)
{
    long room = least(MOST_ENTRIES / (old->count + 1), MOST_SPAN / (labs(extent_of(old)) + 1));
    room = most(1, least(room / most(copies_already, 1), draw(3) ? least(limit, 4) : limit));
    return draw(40) ? 1 + draw(room) : 0;
}

static inline void make_vector(struct model *model, const struct model *old)
{
    int length = random_count(old, 1, 20), count = random_count(old, length, 300);
    int stride = (draw(12) ? length + draw(4) : draw(length + 1)) * (draw(6) ? 1 : -1);
    MPI_Aint step = stride * extent_of(old);
    if (draw(2)) {
        MPI_Type_vector(count, length, stride, old->type, &model->type);
    } else {
        step += (step < 0 ? -1 : 1) * draw(10);
        MPI_Type_create_hvector_c(count, length, step, old->type, &model->type);
    }
    for (int i = 0; i < count; i++)
        add_items(model, old, length, i * step);
}

/* Blocks that are evenly spaced, or adjacent, or neither; in order or shuffled. */
static inline void make_indexed(struct model *model, const struct model *old)
{
    int lengths[MOST_BLOCKS], places[MOST_BLOCKS];
    MPI_Aint offsets[MOST_BLOCKS];
    int count = random_count(old, 2, MOST_BLOCKS), length = random_count(old, count, 9);
    bool one_length = draw(2), in_bytes = draw(2), evenly = !draw(4), shuffled = !draw(4);
    int next = draw(7) - 3, gap = draw(3), skew = in_bytes ? draw(3) : 0;
    for (int i = 0; i < count; i++) {
        int slot = shuffled ? draw(i + 1) : i;
        if (slot != i) {
            lengths[i] = lengths[slot];
            places[i] = places[slot];
        }
        lengths[slot] = one_length ? length : random_count(old, count, 9);
        places[slot] = next;
        next += lengths[slot] + (evenly ? gap : draw(3));
    }
    for (int i = 0; i < count; i++) {
        offsets[i] = places[i] * (extent_of(old) + skew);
        add_items(model, old, lengths[i], offsets[i]);
    }
    if (one_length && in_bytes)
        MPI_Type_create_hindexed_block(count, length, offsets, old->type, &model->type);
    else if (one_length)
        MPI_Type_create_indexed_block(count, length, places, old->type, &model->type);
    else if (in_bytes)
        MPI_Type_create_hindexed(count, lengths, offsets, old->type, &model->type);
    else
        MPI_Type_indexed(count, lengths, places, old->type, &model->type);
}

static inline struct model random_model(int depth);

static inline void make_struct(struct model *model, const struct model *old, int depth)
{
    enum { MOST_MEMBERS = 12 };
    struct model others[MOST_MEMBERS];
    MPI_Datatype types[MOST_MEMBERS];
    MPI_Aint offsets[MOST_MEMBERS];
    int lengths[MOST_MEMBERS], count = random_count(old, 1, MOST_MEMBERS);
    for (int i = 0; i < count; i++) {
        others[i] = random_model(draw(2) ? 0 : draw(depth));
        const struct model *member = draw(3) ? &others[i] : old;
        types[i] = member->type;
        lengths[i] = random_count(member, count, 5);
        offsets[i] = model->data.high - member->data.low + (draw(2) ? 0 : draw(9));
        if (!draw(8))
            offsets[i] = model->data.low - member->data.high - lengths[i] * extent_of(member);
        add_items(model, member, lengths[i], offsets[i]);
    }
    MPI_Type_create_struct(count, lengths, offsets, types, &model->type);
    for (int i = 0; i < count; i++)
        model_free(&others[i]);
}

static inline void make_resized(struct model *model, const struct model *old)
{
    MPI_Aint lb = old->data.low - draw(5), span = old->data.high - old->data.low;
    MPI_Aint extent = (draw(8) ? span + draw(20) : draw(span + 1)) * (draw(8) ? 1 : -1);
    MPI_Type_create_resized(old->type, lb, extent, &model->type);
    add_items(model, old, 1, 0);
    model->markers = (struct bounds){true, lb, lb + extent};
}

/* In each dimension, index i is chosen if `first` <= i % `period` < `first` + `length`. */
struct grid {
    int dimensions, order;
    int sizes[MOST_DIMENSIONS], firsts[MOST_DIMENSIONS], lengths[MOST_DIMENSIONS];
    int periods[MOST_DIMENSIONS];
};

static inline void create_subarray(struct grid *grid, MPI_Datatype old, MPI_Datatype *type)
{
    for (int d = 0; d < grid->dimensions; d++) {
        grid->periods[d] = grid->sizes[d];
        grid->lengths[d] = 1 + draw(grid->sizes[d]);
        grid->firsts[d] = draw(grid->sizes[d] - grid->lengths[d] + 1);
    }
    MPI_Type_create_subarray(grid->dimensions, grid->sizes, grid->lengths, grid->firsts,
                             grid->order, old, type);
}

static inline void create_darray(struct grid *grid, MPI_Datatype old, MPI_Datatype *type)
{
    static const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    int ways[MOST_DIMENSIONS], arguments[MOST_DIMENSIONS], processes[MOST_DIMENSIONS];
    int total = 1, own = 0;
    for (int d = 0; d < grid->dimensions; d++) {
        ways[d] = kinds[draw(LENGTH(kinds))];
        processes[d] = ways[d] == MPI_DISTRIBUTE_NONE ? 1 : 1 + draw(3);
        int usual = ways[d] == MPI_DISTRIBUTE_CYCLIC ? 1 : (grid->sizes[d] - 1) / processes[d] + 1;
        int extra = draw(3), coordinate = draw(processes[d]);
        arguments[d] = extra ? usual + extra : MPI_DISTRIBUTE_DFLT_DARG;
        grid->lengths[d] = usual + extra;
        grid->firsts[d] = coordinate * grid->lengths[d];
        grid->periods[d] = processes[d] * grid->lengths[d];
        total *= processes[d];
        own = own * processes[d] + coordinate;
    }
    MPI_Type_create_darray(total, own, grid->dimensions, grid->sizes, ways, arguments, processes,
                           grid->order, old, type);
}

static inline void make_array(struct model *model, const struct model *old)
{
    struct grid grid = {.dimensions = 1 + draw(MOST_DIMENSIONS),
                        .order = draw(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN};
    int cells = 1;
    for (int d = 0; d < grid.dimensions; d++) {
        grid.sizes[d] = 1 + random_count(old, 2L * cells, 16);
        cells *= grid.sizes[d];
    }
    (draw(2) ? create_subarray : create_darray)(&grid, old->type, &model->type);
    for (int cell = 0; cell < cells; cell++) {
        bool chosen = true;
        for (int n = 0, rest = cell; n < grid.dimensions; n++) {
            int d = grid.order == MPI_ORDER_C ? grid.dimensions - 1 - n : n;
            int index = rest % grid.sizes[d] % grid.periods[d];
            chosen &= index >= grid.firsts[d] && index < grid.firsts[d] + grid.lengths[d];
            rest /= grid.sizes[d];
        }
        add_items(model, old, chosen, cell * extent_of(old));
    }
    model->markers = (struct bounds){true, 0, cells * extent_of(old)};
}

/* Not committed. The types that it was made from have all been freed. */
static inline struct model random_model(int depth)
{
    if (depth == 0)
        return random_predefined();
    struct model old = random_model(depth - 1), model = {.derived = true};
    int kind = draw(12);
    if (kind == 0) {
        MPI_Type_dup(old.type, &model.type);
        add_items(&model, &old, 1, 0);
    } else if (kind == 1) {
        int count = random_count(&old, 1, 50);
        MPI_Type_contiguous(count, old.type, &model.type);
        add_items(&model, &old, count, 0);
    } else if (kind < 4) {
        make_vector(&model, &old);
    } else if (kind < 7) {
        make_indexed(&model, &old);
    } else if (kind < 9) {
        make_struct(&model, &old, depth);
    } else if (kind < 11) {
        make_resized(&model, &old);
    } else {
        make_array(&model, &old);
    }
    model_free(&old);
    return model;
}

/* ---- Memory for items of a model ---- */

struct items {
    const struct model *model;
    long count, bytes; /* the latter once packed */
    size_t span;       /* from the lowest byte of data to the highest */
    unsigned char *memory;
    MPI_Aint lowest;
};

static inline unsigned char *noise(size_t bytes)
{
    unsigned char *memory = malloc(bytes ? bytes : 1);
    CHECK(memory);
    uint32_t state = (uint32_t)draw(INT32_MAX);
    for (size_t i = 0; i < bytes; i++)
        memory[i] = (unsigned char)((state = state * 1664525 + 1013904223) >> 24);
    return memory;
}

/* Gaps and data alike hold noise. */
static inline struct items items_create(const struct model *model, long count)
{
    MPI_Aint last = most(count - 1, 0) * extent_of(model);
    size_t span = (size_t)(model->data.high - model->data.low + labs(last));
    return (struct items){model, count,       count * model->bytes,
                          span,  noise(span), model->data.low + least(last, 0)};
}

static inline void *base_of(const struct items *items)
{
    return (void *)((uintptr_t)items->memory - (uintptr_t)items->lowest);
}

enum transfer { FROM_ITEMS, INTO_ITEMS };

/* Packs or unpacks the first `bytes`, an entry at a time. */
static inline void transfer(const struct items *items, unsigned char *packed, long bytes,
                            enum transfer direction)
{
    const struct model *model = items->model;
    for (MPI_Aint origin = -items->lowest; bytes > 0; origin += extent_of(model)) {
        for (long i = 0; i < model->count && bytes > 0; i++) {
            unsigned char *place = items->memory + (origin + model->entries[i].offset);
            size_t length = (size_t)least(model->entries[i].bytes, bytes);
            memcpy(direction == INTO_ITEMS ? place : packed,
                   direction == INTO_ITEMS ? packed : place, length);
            packed += length;
            bytes -= (long)length;
        }
    }
}

/* MPI allows items that overlap to be read, but not written. */
static inline bool overlaps(const struct items *items)
{
    struct items marks = *items;
    unsigned char *ones = malloc((size_t)items->bytes + 1);
    marks.memory = calloc(items->span + 1, 1);
    CHECK(ones && marks.memory);
    transfer(&marks, memset(ones, 1, (size_t)items->bytes), items->bytes, INTO_ITEMS);
    long marked = 0;
    for (size_t i = 0; i < items->span; i++)
        marked += marks.memory[i];
    free(ones);
    free(marks.memory);
    return marked != items->bytes;
}

/* What the memory of `items` should hold once the first `bytes` have been unpacked there. */
static inline unsigned char *after_unpacking(const struct items *items, unsigned char *packed,
                                             long bytes)
{
    struct items copy = *items;
    copy.memory = malloc(items->span + 1);
    CHECK(copy.memory);
    memcpy(copy.memory, items->memory, items->span);
    transfer(&copy, packed, bytes, INTO_ITEMS);
    return copy.memory;
}

/* Runs `trial` with each seed up to `count`, or only with that in TEST_SEED. */
static inline void each_seed(int count, void (*trial)(void))
{
    const char *only = getenv("TEST_SEED");
    int first = only ? (int)strtol(only, nullptr, 10) : 0;
    for (int seed = first; seed < (only ? first + 1 : count); seed++) {
        fprintf(stderr, "seed %d\n", seed);
        random_state = (uint64_t)seed * 0x9e3779b97f4a7c15U;
        trial();
    }
}
