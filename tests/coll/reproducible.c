/* ranks: 2 3 5 7 8 11 */
/* also with: TEST_STORED=1 */
/* A floating-point sum has the bits of the documented tree: on every rank, for every call, root and
 * length, and in whatever order the ranks arrive. */
#include "forms.h"
#include "model.h"

enum { LONGEST = 8 * 2048 + 8 };

static double in[LONGEST], out[LONGEST];

/* Magnitudes differ widely, so another order gives other bits. */
static double operand(int from, int index)
{
    uint32_t hash = (uint32_t)value(from, 0, index) * 2654435761U;
    return ((double)hash - 2e9) / (double)(1 + (hash >> 5) % 9973) / (double)(1 << hash % 19);
}

static double tree_sum(int index)
{
    double values[MOST_RANKS] = {};
    int leaves = 1;
    while (2 * leaves <= size)
        leaves *= 2;
    for (int leaf = 0, next = 0; leaf < leaves; leaf++) {
        values[leaf] = operand(next++, index);
        if (leaf < size - leaves)
            values[leaf] += operand(next++, index);
    }
    for (int width = 1; width < leaves; width *= 2)
        for (int leaf = 0; leaf < leaves; leaf += 2 * width)
            values[leaf] += values[leaf + width];
    return values[0];
}

static void expect_sums(int first, int length)
{
    for (int i = 0; i < length; i++) {
        CHECK(out[i] == tree_sum(first + i));
        out[i] = 0;
    }
}

int main(void)
{
    start(ANY_SIZE);
    for (int i = 0; i < LONGEST; i++)
        in[i] = operand(rank, i);

    const int lengths[] = {64, 2000, LONGEST};
    for (int i = 0; i < LENGTH(lengths); i++) {
        for (int late = 0; late < size; late++) {
            int length = lengths[i], block = length / size;
            if (rank == late)
                sleep_ms(1);
            MPI_Allreduce(in, out, length, MPI_DOUBLE, MPI_SUM, WORLD);
            expect_sums(0, length);
            MPI_Reduce(in, out, length, MPI_DOUBLE, MPI_SUM, late, WORLD);
            expect_sums(0, rank == late ? length : 0);
            MPI_Reduce_scatter_block(in, out, block, MPI_DOUBLE, MPI_SUM, WORLD);
            expect_sums(rank * block, block);
        }
    }
    return finish();
}
