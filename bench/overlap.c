/* How much of a transfer one rank hides behind computation, while the other waits for it.
 *
 *   overlap sender|receiver|late-receiver BYTES
 *
 * The first word names the rank that computes. A receiver posts before the send starts, and a late
 * one after. Prints two medians in nanoseconds: the transfer's time when both ranks wait, and what
 * it costs the rank that computes. That cost is its time inside MPI, plus the time that anything
 * else takes its core for, less what the machine's interrupts take before MPI has started.
 * Standard calls only; payloads are checked. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <mpi.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SENDER, RECEIVER, ROUNDS = 201 };

/* Nanoseconds. A gap between two looks at the clock is time that the computation lost. */
enum { HEAD_START = 10000, LEAST_COMPUTATION = 500000, SHORTEST_GAP = 300 };

static int rank, words;
static int64_t *buffer;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "overlap: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Returns the time that was lost. */
static int64_t compute(int64_t duration)
{
    int64_t lost = 0;
    for (int64_t last = now(), done = 0; done < duration;) {
        int64_t time = now();
        *(time - last > SHORTEST_GAP ? &lost : &done) += time - last;
        last = time;
    }
    return lost;
}

/* Returns what the transfer cost this rank. */
static int64_t transfer(int64_t stamp, int64_t delay, int64_t computation)
{
    if (rank == SENDER)
        for (int word = 0; word < words; word++)
            buffer[word] = stamp + word;
    MPI_Barrier(MPI_COMM_WORLD);
    compute(delay);

    MPI_Request request;
    int64_t cost = -now();
    if (rank == SENDER)
        MPI_Isend(buffer, words, MPI_INT64_T, RECEIVER, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(buffer, words, MPI_INT64_T, SENDER, 0, MPI_COMM_WORLD, &request);
    cost += now();
    cost += compute(computation);
    cost -= now();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    cost += now();

    for (int word = 0; word < words; word++)
        require(buffer[word] == stamp + word, "wrong payload");
    return cost;
}

static int compare(const void *left, const void *right)
{
    int64_t first = *(const int64_t *)left, second = *(const int64_t *)right;
    return (first > second) - (first < second);
}

static int64_t median(int64_t values[ROUNDS])
{
    qsort(values, ROUNDS, sizeof *values, compare);
    return values[ROUNDS / 2];
}

/* The part of any computation that is lost. */
static double background_loss(void)
{
    int64_t losses[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        losses[round] = compute(LEAST_COMPUTATION);
    return (double)median(losses) / LEAST_COMPUTATION;
}

/* Of the cost to rank `timed`. */
static int64_t median_cost(int timed, int64_t delay, int64_t computation, double background)
{
    int64_t costs[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        costs[round] = transfer(round, delay, computation);
    int64_t cost = median(costs) - (int64_t)(background * (double)computation);
    MPI_Bcast(&cost, 1, MPI_INT64_T, timed, MPI_COMM_WORLD);
    return cost > 0 ? cost : 0;
}

/* Only this thread is pinned: a library's own threads stay where it put them. */
static void take_a_core(void)
{
    cpu_set_t allowed, mine;
    sched_getaffinity(0, sizeof allowed, &allowed);
    int wanted = rank * CPU_COUNT(&allowed) / 2;
    CPU_ZERO(&mine);
    for (int cpu = 0, seen = 0; !CPU_COUNT(&mine); cpu++)
        if (CPU_ISSET(cpu, &allowed) && seen++ == wanted)
            CPU_SET(cpu, &mine);
    sched_setaffinity(0, sizeof mine, &mine);
}

int main(int argc, char **argv)
{
    int provided, size;
    double background = background_loss();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require(size == 2 && argc == 3,
            "usage, on two ranks: overlap sender|receiver|late-receiver BYTES");
    int busy = strcmp(argv[1], "sender") == 0 ? SENDER : RECEIVER;
    int late = strcmp(argv[1], "receiver") == 0 ? SENDER : RECEIVER;
    require(busy == SENDER || late == SENDER || strcmp(argv[1], "late-receiver") == 0,
            "unknown case");
    long bytes = strtol(argv[2], nullptr, 10);
    require(bytes >= 8 && bytes <= 1 << 30, "BYTES must be from 8 to 2^30");
    words = (int)(bytes / 8);
    buffer = calloc((size_t)words, sizeof *buffer);
    require(buffer, "out of memory");
    take_a_core();

    int64_t alone = median_cost(RECEIVER, 0, 0, 0);
    int64_t computation = 8 * alone > LEAST_COMPUTATION ? 8 * alone : LEAST_COMPUTATION;
    int64_t cost = median_cost(busy, rank == late ? HEAD_START : 0, rank == busy ? computation : 0,
                               background);
    if (rank == 0)
        printf("%lld %lld\n", (long long)alone, (long long)cost);
    free(buffer);
    return MPI_Finalize();
}
