/* everyone THREADS ROUNDS [apart]: all threads of all ranks send, in step, to every other
 * rank, and check that each sender's messages come whole and in order. They receive from any
 * source. With `apart`, each thread has its own communicator. Rank 0 prints the size of its node.
 */
#include "../check.h"

enum { MOST_THREADS = 8, MOST_RANKS = 16, BURST = 4, LONG_INTS = 3000 };

static MPI_Comm comms[MOST_THREADS];
static pthread_barrier_t gate;
static int rounds;

/* Now and then one is too long to go eagerly. */
static int length_of(int number)
{
    return number % 61 == 2 ? LONG_INTS : 1 + number % 5;
}

static int first_of(int sender, int thread, int number)
{
    return (sender * MOST_THREADS + thread) * 1000000 + number;
}

static void exchange(int thread)
{
    int *out = ints((size_t)BURST * LONG_INTS), *in = ints(LONG_INTS), expected[MOST_RANKS] = {};
    for (int round = 0; round < rounds; round++) {
        pthread_barrier_wait(&gate);
        MPI_Request sends[BURST * MOST_RANKS];
        int count = 0;
        for (int step = 0, number = round * BURST; step < BURST; step++, number++) {
            int *message = ramp(out + (size_t)step * LONG_INTS, length_of(number),
                                first_of(rank, thread, number));
            for (int distance = 1; distance < size; distance++)
                MPI_Isend(message, length_of(number), MPI_INT, (rank + distance) % size, thread,
                          comms[thread], &sends[count++]);
        }
        /* A sender may be a round ahead of the others. */
        while (true) {
            bool behind = false;
            for (int peer = 0; peer < size; peer++)
                behind |= peer != rank && expected[peer] < (round + 1) * BURST;
            if (!behind)
                break;
            MPI_Status status;
            MPI_Recv(in, LONG_INTS, MPI_INT, MPI_ANY_SOURCE, thread, comms[thread], &status);
            int number = expected[status.MPI_SOURCE]++;
            CHECK(int_count(&status) == length_of(number));
            CHECK(is_ramp(in, length_of(number), first_of(status.MPI_SOURCE, thread, number)));
        }
        MPI_Waitall(count, sends, MPI_STATUSES_IGNORE);
    }
    free(out);
    free(in);
}

int main(int argc, char **argv)
{
    start(ANY_SIZE);
    int threads = (int)strtol(argv[1], nullptr, 10), neighbours;
    rounds = (int)strtol(argv[2], nullptr, 10);
    bool apart = argc > 3;
    CHECK(threads > 0 && threads <= MOST_THREADS && size <= MOST_RANKS);
    for (int thread = 0; thread < threads; thread++) {
        comms[thread] = WORLD;
        if (apart)
            MPI_Comm_dup(WORLD, &comms[thread]);
    }
    pthread_barrier_init(&gate, nullptr, (unsigned)threads);
    run_threads(threads, exchange);
    for (int thread = 0; apart && thread < threads; thread++)
        MPI_Comm_free(&comms[thread]);

    MPI_Comm node;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    if (rank == 0)
        printf("%d\n", neighbours);
    return finish();
}
