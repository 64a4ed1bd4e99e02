/* ranks: 2 18 */
/* also with: WEFT_CHECKSUM=1 */
/* Two ranks swap slices, and combine them as they arrive. In the larger job, each slice is offered
 * first, so its send is still under way when the partner's comes. */
#include "check.h"

#include <math.h>

enum { SLICE = 65280 / sizeof(double), LONGEST = 33 * SLICE + 5 };

static double input[LONGEST], output[LONGEST + 1];

/* The two zeros compare equal, so the sign of their minimum shows which operand was on the left. */
static double value_of(int member, int index)
{
    return index % 3 == 0   ? (member ? 0.0 : -0.0)
           : index % 3 == 1 ? index + member
                            : -index - member;
}

static void reduce(MPI_Comm pair, int count, bool in_place)
{
    for (int index = 0; index < count; index++)
        (in_place ? output : input)[index] = value_of(rank % 2, index);
    output[count] = 7;
    MPI_Allreduce(in_place ? MPI_IN_PLACE : input, output, count, MPI_DOUBLE, MPI_MIN, pair);
    for (int index = 0; index < count; index++) {
        double expected = value_of(index % 3 == 2, index);
        CHECK(output[index] == expected && !signbit(output[index]) == !signbit(expected));
    }
    CHECK(output[count] == 7);
}

int main(void)
{
    static const int counts[] = {127,       128,        4096,           SLICE,  SLICE + 1,
                                 2 * SLICE, 16 * SLICE, 16 * SLICE + 1, LONGEST};
    start(ANY_SIZE);
    MPI_Comm pair;
    MPI_Comm_split(WORLD, rank / 2, rank, &pair);
    for (size_t index = 0; index < sizeof counts / sizeof *counts; index++) {
        reduce(pair, counts[index], false);
        reduce(pair, counts[index], true);
    }
    MPI_Comm_free(&pair);
    return finish();
}
