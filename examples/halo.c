/* Heat flow on a periodic grid, with every thread exchanging its own halos.
 *
 *   mpiexec -n 2 halo [THREADS [STEPS]]
 *
 * Each thread owns one tile: ranks are rows of tiles, and threads are columns. Threads share
 * MPI_COMM_WORLD and differ only in their tags. They need no barrier, since messages keep
 * neighbours in step.
 *
 * The starting field is a wave that the scheme shrinks by a known factor at each step, so the
 * result is checked, cell by cell, against the exact answer. */
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 64, MAX_THREADS = 256, MAX_STEPS = 1000000 };
enum direction { NORTH, SOUTH, WEST, EAST, DIRECTIONS };

static const double PI = 3.14159265358979323846;
static const double DIFFUSION = 0.2;
static const double TOLERANCE = 1e-10;

/* Cells 1 to SIDE of each axis are the tile's own; the rim is the halo. */
typedef double grid[SIDE + 2][SIDE + 2];

struct tile {
    int column;
    double error;
    grid fields[2];
};

static int rank, ranks, threads, steps;
static MPI_Datatype grid_row, grid_column;

/* One period across the whole domain, in radians for each cell. */
static double wave_number(int tiles)
{
    return 2 * PI / (tiles * SIDE);
}

static double wave(const struct tile *tile, int y, int x)
{
    return sin(wave_number(ranks) * (rank * SIDE + y) + 1) *
           sin(wave_number(threads) * (tile->column * SIDE + x) + 2);
}

static double shrinkage(void)
{
    double curvature = 4 - 2 * cos(wave_number(ranks)) - 2 * cos(wave_number(threads));
    return pow(1 - DIFFUSION * curvature, steps);
}

static int tag(int receiving_column, enum direction heading)
{
    return receiving_column * DIRECTIONS + (int)heading;
}

static void start_exchange(int column, grid field, MPI_Request requests[2 * DIRECTIONS])
{
    int above = (rank + ranks - 1) % ranks, below = (rank + 1) % ranks;
    int left = (column + threads - 1) % threads, right = (column + 1) % threads;
    const struct {
        double *edge, *halo; /* the halo is on the far side, where the same heading arrives */
        MPI_Datatype type;
        int to_rank, to_column, from_rank;
    } moves[DIRECTIONS] = {
        [NORTH] = {&field[1][1], &field[SIDE + 1][1], grid_row, above, column, below},
        [SOUTH] = {&field[SIDE][1], &field[0][1], grid_row, below, column, above},
        [WEST] = {&field[1][1], &field[1][SIDE + 1], grid_column, rank, left, rank},
        [EAST] = {&field[1][SIDE], &field[1][0], grid_column, rank, right, rank},
    };
    for (enum direction d = NORTH; d < DIRECTIONS; d++) {
        MPI_Irecv(moves[d].halo, 1, moves[d].type, moves[d].from_rank, tag(column, d),
                  MPI_COMM_WORLD, &requests[d]);
        MPI_Isend(moves[d].edge, 1, moves[d].type, moves[d].to_rank, tag(moves[d].to_column, d),
                  MPI_COMM_WORLD, &requests[DIRECTIONS + d]);
    }
}

static void relax(grid from, grid to, int y, int x)
{
    double around = from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1];
    to[y][x] = from[y][x] + DIFFUSION * (around - 4 * from[y][x]);
}

/* The interior needs no halo, so it is computed while the halos travel. */
static void step(int column, grid from, grid to)
{
    MPI_Request requests[2 * DIRECTIONS];
    start_exchange(column, from, requests);
    for (int y = 2; y < SIDE; y++)
        for (int x = 2; x < SIDE; x++)
            relax(from, to, y, x);
    MPI_Waitall(2 * DIRECTIONS, requests, MPI_STATUSES_IGNORE);
    for (int i = 1; i <= SIDE; i++) {
        relax(from, to, 1, i);
        relax(from, to, SIDE, i);
        relax(from, to, i, 1);
        relax(from, to, i, SIDE);
    }
}

static void *solve(void *argument)
{
    struct tile *tile = argument;
    for (int y = 1; y <= SIDE; y++)
        for (int x = 1; x <= SIDE; x++)
            tile->fields[0][y][x] = wave(tile, y, x);

    for (int i = 0; i < steps; i++)
        step(tile->column, tile->fields[i % 2], tile->fields[(i + 1) % 2]);

    double factor = shrinkage();
    for (int y = 1; y <= SIDE; y++)
        for (int x = 1; x <= SIDE; x++)
            tile->error += fabs(tile->fields[steps % 2][y][x] - factor * wave(tile, y, x));
    return nullptr;
}

static void require(bool holds, const char *complaint)
{
    if (holds)
        return;
    fprintf(stderr, "halo: %s\n", complaint);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

/* Returns the mean error of this rank's cells. */
static double solve_on_threads(void)
{
    pthread_t workers[MAX_THREADS];
    int count = threads;
    struct tile *tiles = calloc((size_t)count, sizeof *tiles);
    require(tiles != nullptr, "out of memory");
    for (int i = 0; i < count; i++) {
        tiles[i].column = i;
        require(pthread_create(&workers[i], nullptr, solve, &tiles[i]) == 0,
                "cannot start a thread");
    }
    double error = 0;
    for (int i = 0; i < count; i++) {
        pthread_join(workers[i], nullptr);
        error += tiles[i].error;
    }
    free(tiles);
    return error / (count * SIDE * SIDE);
}

static int number(const char *text, int most)
{
    char *end;
    long value = strtol(text, &end, 10);
    require(!*end && value >= 1 && value <= most,
            "usage: halo [THREADS (1 to 256) [STEPS (1 to 1000000)]]");
    return (int)value;
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    require(level == MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE is not provided");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    threads = argc > 1 ? number(argv[1], MAX_THREADS) : 4;
    steps = argc > 2 ? number(argv[2], MAX_STEPS) : 2000;

    MPI_Type_contiguous(SIDE, MPI_DOUBLE, &grid_row);
    MPI_Type_vector(SIDE, 1, SIDE + 2, MPI_DOUBLE, &grid_column);
    MPI_Type_commit(&grid_row);
    MPI_Type_commit(&grid_column);

    double began = MPI_Wtime();
    double error = solve_on_threads() / ranks;
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - began;

    bool correct = error < TOLERANCE;
    if (rank == 0) {
        printf("%d ranks x %d threads, %d x %d cells, %d steps: %.3f s, %ld messages\n", ranks,
               threads, ranks * SIDE, threads * SIDE, steps, seconds,
               (long)ranks * threads * steps * DIRECTIONS);
        printf("mean error %.1e: %s\n", error, correct ? "correct" : "WRONG");
    }
    MPI_Type_free(&grid_row);
    MPI_Type_free(&grid_column);
    MPI_Finalize();
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
