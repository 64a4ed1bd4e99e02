#include "comm/grid.h"

#include <mpi.h>

/* No int has more. */
enum { MOST_DIVISORS = 1600 };

struct weft_topology *weft_grid_create(int dimensions, const int lengths[], const int periods[],
                                       int rank)
{
    struct weft_topology *grid = weft_topology_create(MPI_CART);
    grid->dimensions = dimensions;
    grid->lengths = weft_topology_array(lengths, dimensions);
    grid->periods = weft_topology_array(periods, dimensions);
    int count = 2 * dimensions, *ranks = weft_topology_array(nullptr, count);
    for (int side = 0; side < count; side++)
        ranks[side] = weft_grid_shift(grid, rank, side / 2, side % 2 ? 1 : -1);
    grid->sources = (struct weft_neighbors){count, ranks, nullptr};
    grid->destinations = (struct weft_neighbors){count, weft_topology_array(ranks, count), nullptr};
    return grid;
}

void weft_grid_coordinates(const struct weft_topology *grid, int rank, int coordinates[])
{
    for (int dimension = grid->dimensions; dimension-- > 0; rank /= grid->lengths[dimension])
        coordinates[dimension] = rank % grid->lengths[dimension];
}

int weft_grid_shift(const struct weft_topology *grid, int rank, int dimension, int64_t steps)
{
    int stride = 1, length = grid->lengths[dimension];
    for (int later = dimension + 1; later < grid->dimensions; later++)
        stride *= grid->lengths[later];
    int from = rank / stride % length;
    int64_t to = from + steps;
    if (grid->periods[dimension])
        to = (to % length + length) % length;
    return to < 0 || to >= length ? MPI_PROC_NULL : rank + ((int)to - from) * stride;
}

static bool power_reaches(int64_t base, int exponent, int number)
{
    int64_t power = 1;
    while (exponent-- > 0 && power < number)
        power *= base;
    return power >= number;
}

/* False if no such factors are among the first `choices` of the divisors, which rise from 2. */
static bool choose_factors(int number, int count, int factors[], const int divisors[], int choices)
{
    if (number == 1) {
        for (int index = 0; index < count; index++)
            factors[index] = 1;
        return true;
    }
    for (int choice = 0; choice < choices && divisors[choice] <= number; choice++) {
        int factor = divisors[choice];
        if (number % factor == 0 && power_reaches(factor, count, number) &&
            choose_factors(number / factor, count - 1, factors + 1, divisors, choice + 1)) {
            factors[0] = factor;
            return true;
        }
    }
    return false;
}

void weft_grid_factorize(int number, int count, int factors[])
{
    int divisors[MOST_DIVISORS], found = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            divisors[found++] = divisor;
    for (int index = found; index-- > 0;)
        if (number / divisors[index] != divisors[index])
            divisors[found++] = number / divisors[index];
    choose_factors(number, count, factors, divisors + 1, found - 1);
}
