/* ranks: 1 3 */
/* also with: WEFT_CHECKSUM=1; WEFT_NODE_SIZE=2 */
/* Derived datatypes on both sides of each access, judged by MPI_Pack and MPI_Unpack. */
#include "window.h"

enum { SHAPES = 6 };

/* Each has 12 ints for each block, within 40 for each from its base. */
static MPI_Datatype shape(int number, int blocks)
{
    MPI_Datatype block, type, pair, parts[3];
    number %= SHAPES;
    MPI_Type_vector(2, 1, 3, MPI_INT, &pair);
    if (number == 0) {
        MPI_Type_contiguous(12, MPI_INT, &block);
    } else if (number == 1) {
        MPI_Type_vector(4, 3, 7, MPI_INT, &block);
    } else if (number == 2) {
        MPI_Type_indexed(4, (int[]){5, 1, 2, 4}, (int[]){20, 3, 30, 9}, MPI_INT, &block);
    } else if (number == 3) {
        MPI_Type_create_indexed_block(6, 1, (int[]){8, 0, 5, 2, 3, 7}, pair, &block);
    } else if (number == 4) {
        MPI_Type_create_subarray(3, (int[]){3, 3, 4}, (int[]){2, 2, 3}, (int[]){1, 0, 1},
                                 MPI_ORDER_C, MPI_INT, &block);
    } else {
        parts[0] = parts[2] = pair;
        parts[1] = MPI_INT;
        MPI_Type_create_struct(3, (int[]){3, 2, 2}, (MPI_Aint[]){100, 4, 24}, parts, &block);
    }
    MPI_Type_create_hvector(blocks, 1, number == 0 ? 48 : 160, block, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&block);
    MPI_Type_free(&pair);
    return type;
}

/* Whether the type's ints are `factor` times a ramp, and all others are zero. */
static bool holds(const int *memory, MPI_Datatype type, int blocks, int first, int factor)
{
    size_t length = 12 * (size_t)blocks, span = 40 * (size_t)blocks;
    int *packed = ramp(ints(length), length, first), *wanted = ints(span), position = 0;
    for (size_t i = 0; i < length; i++)
        packed[i] *= factor;
    MPI_Unpack(packed, (int)(length * sizeof(int)), &position, wanted, 1, type, WORLD);
    bool is_same = memcmp(memory, wanted, span * sizeof(int)) == 0;
    free(packed);
    free(wanted);
    return is_same;
}

static void check_shapes(const struct window *window, enum synchronization kind, int origin_shape,
                         int target_shape, int blocks)
{
    size_t length = 12 * (size_t)blocks, span = 40 * (size_t)blocks;
    MPI_Datatype origin = shape(origin_shape, blocks), target = shape(target_shape, blocks),
                 result = shape(origin_shape + 1, blocks);
    int *packed = ramp(ints(length), length, rank), *out = ints(span), *in = ints(span),
        *old = ints(span), position = 0;
    MPI_Unpack(packed, (int)(length * sizeof(int)), &position, out, 1, origin, WORLD);
    MPI_Aint start = window->starts[next_rank()];
    memset(window->base, 0, span * sizeof(int));

    /* The program may free a type at once. */
    MPI_Datatype fleeting = shape(target_shape, blocks);
    open_epoch(window->win, kind);
    MPI_Put(out, 1, origin, next_rank(), start, 1, fleeting, window->win);
    MPI_Type_free(&fleeting);
    close_epoch(window->win, kind);
    CHECK(holds(window->base, target, blocks, last_rank(), 1));

    open_epoch(window->win, kind);
    MPI_Accumulate(out, 1, origin, next_rank(), start, 1, target, MPI_SUM, window->win);
    MPI_Get_accumulate(out, 1, origin, old, 1, result, next_rank(), start, 1, target, MPI_SUM,
                       window->win);
    close_epoch(window->win, kind);
    CHECK(holds(old, result, blocks, rank, 2) &&
          holds(window->base, target, blocks, last_rank(), 3));

    open_epoch(window->win, kind);
    MPI_Get(in, 1, origin, next_rank(), start, 1, target, window->win);
    close_epoch(window->win, kind);
    CHECK(holds(in, origin, blocks, rank, 3));

    MPI_Type_free(&origin);
    MPI_Type_free(&target);
    MPI_Type_free(&result);
    free(packed);
    free(out);
    free(in);
    free(old);
}

static void check_requests(const struct window *window, int length)
{
    int *out = ramp(ints(length), length, rank), *in = ints(length), peer = next_rank();
    MPI_Aint start = window->starts[peer];
    MPI_Request requests[2];
    open_epoch(window->win, LOCK);
    MPI_Rput(out, length, MPI_INT, peer, start, length, MPI_INT, window->win, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    ramp(out, length, rank + 5);
    MPI_Win_flush(peer, window->win);
    MPI_Rget(in, length, MPI_INT, peer, start, length, MPI_INT, window->win, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    CHECK(is_ramp(in, length, rank));
    MPI_Raccumulate(out, length, MPI_INT, peer, start, length, MPI_INT, MPI_MAX, window->win,
                    requests);
    MPI_Rget_accumulate(nullptr, -1, MPI_DATATYPE_NULL, in, length, MPI_INT, peer, start, length,
                        MPI_INT, MPI_NO_OP, window->win, requests + 1);
    for (int done = false; !done; sched_yield())
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    CHECK(is_ramp(in, length, rank + 5));
    MPI_Accumulate(ramp(out, length, -9), length, MPI_INT, peer, start, length, MPI_INT,
                   MPI_REPLACE, window->win);
    MPI_Win_flush_local_all(window->win);
    ramp(out, length, 0);
    close_epoch(window->win, LOCK);
    CHECK(is_ramp(window->base, length, -9));
    free(out);
    free(in);
}

/* All of the target is fetched, however little of it the origin updates. */
static void check_short_operand(const struct window *window, int length)
{
    int *old = ints(4), ones[] = {1, 1}, *memory = ramp(window->base, 4, 10);
    open_epoch(window->win, FENCE);
    MPI_Get_accumulate(ones, length, MPI_INT, old, 4, MPI_INT, next_rank(),
                       window->starts[next_rank()], 4, MPI_INT, MPI_SUM, window->win);
    close_epoch(window->win, FENCE);
    CHECK(is_ramp(old, 4, 10) && is_ramp(memory, length, 11) &&
          is_ramp(memory + length, 4 - length, 10 + length));
    free(old);
}

int main(void)
{
    start(ANY_SIZE);
    int most_blocks = scaled(3000);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        struct window window = window_create(flavor, 40 * sizeof(int) * most_blocks);
        for (int target = 0; target < SHAPES; target++) {
            for (int origin = 0; origin < (emulated ? 1 : SHAPES); origin++)
                check_shapes(&window, (origin + target) % SYNCHRONIZATIONS, origin, target,
                             1 + origin % 2 * 8);
            check_shapes(&window, target % SYNCHRONIZATIONS, target + (int)flavor, target,
                         most_blocks);
        }
        for (int length = 0; length <= 2; length++)
            check_short_operand(&window, length);
        check_requests(&window, 1);
        check_requests(&window, 40 * most_blocks);
        window_destroy(&window);
    }
    return finish();
}
