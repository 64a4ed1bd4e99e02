/* ranks: 1 2 */
/* Types that are freed while in use, shared between threads, and made without end. */
#include "model.h"

enum { THREADS = 4, TYPES = 11, LONGEST = 60000 };

static MPI_Datatype every_other(int count)
{
    MPI_Datatype type;
    MPI_Type_vector(count, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

/* A ramp from `first` was sent, and received into zeros. */
static void expect_every_other(int *in, int count, int first)
{
    for (int i = 0; i < 2 * count; i++) {
        CHECK(in[i] == (i % 2 ? 0 : first + i));
        in[i] = 0;
    }
}

static void check_persistent(int count)
{
    int *out = ints(2 * (size_t)count), *in = ints(2 * (size_t)count), peer = size - 1 - rank;
    MPI_Datatype type = every_other(count);
    MPI_Request requests[2];
    MPI_Recv_init(in, 1, type, peer, 0, WORLD, &requests[0]);
    MPI_Send_init(out, 1, type, peer, 0, WORLD, &requests[1]);
    MPI_Type_free(&type);
    CHECK(type == MPI_DATATYPE_NULL);
    for (int round = 0; round < 3; round++) {
        MPI_Datatype in_its_place = every_other(count + 1);
        ramp(out, 2 * (size_t)count, round);
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        expect_every_other(in, count, round);
        MPI_Type_free(&in_its_place);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    free(out);
    free(in);
}

static struct exchange {
    int *out, *in;
    MPI_Request requests[2];
} exchanges[THREADS][TYPES];

static MPI_Datatype shared[TYPES];

static int count_of(int type)
{
    return type == 0 ? LONGEST : 3 * type * type;
}

static void start_exchange(int thread, int type)
{
    struct exchange *exchange = &exchanges[thread][type];
    int peer = size - 1 - rank, tag = thread * TYPES + type;
    MPI_Irecv(exchange->in, 1, shared[type], peer, tag, WORLD, &exchange->requests[0]);
    MPI_Isend(exchange->out, 1, shared[type], peer, tag, WORLD, &exchange->requests[1]);
}

static void finish_exchange(int thread, int type)
{
    struct exchange *exchange = &exchanges[thread][type];
    MPI_Waitall(2, exchange->requests, MPI_STATUSES_IGNORE);
    expect_every_other(exchange->in, count_of(type), thread);
}

/* Leaves an exchange of each type under way. */
static void use_shared_types(int thread)
{
    for (int type = 0; type < TYPES; type++) {
        size_t length = 2 * (size_t)count_of(type);
        exchanges[thread][type].out = ramp(ints(length), length, thread);
        exchanges[thread][type].in = ints(length);
    }
    for (int round = 0; round < 1500; round++) {
        int type = round < 1200 ? 1 : round % TYPES;
        start_exchange(thread, type);
        finish_exchange(thread, type);
    }
    for (int type = 0; type < TYPES; type++)
        start_exchange(thread, type);
}

static void finish_exchanges(int thread)
{
    for (int type = 0; type < TYPES; type++) {
        finish_exchange(thread, type);
        free(exchanges[thread][type].out);
        free(exchanges[thread][type].in);
    }
}

static void check_shared_types(void)
{
    for (int type = 0; type < TYPES; type++)
        shared[type] = every_other(count_of(type));
    run_threads(THREADS, use_shared_types);
    for (int type = 0; type < TYPES; type++)
        MPI_Type_free(&shared[type]);
    run_threads(THREADS, finish_exchanges);
}

/* Each type takes about 100 KiB. */
static void make_use_and_free(int thread)
{
    enum { BLOCKS = 6000 };
    int *places = ints(BLOCKS), *out = ramp(ints(BLOCKS), BLOCKS, 0), *in = ints(3 * BLOCKS);
    for (int i = 0; i < BLOCKS; i++)
        places[i] = 3 * i + i % 2;
    for (int round = 0; round < (native ? 500 : 30); round++) {
        MPI_Datatype type;
        MPI_Request request;
        MPI_Type_create_indexed_block(BLOCKS, 1, places, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Irecv(in, 1, type, 0, thread, MPI_COMM_SELF, &request);
        MPI_Type_free(&type);
        out[round] = -round;
        MPI_Send(out, BLOCKS, MPI_INT, 0, thread, MPI_COMM_SELF);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(in[places[round]] == -round);
    }
    free(places);
    free(out);
    free(in);
}

int main(void)
{
    start(ANY_SIZE);
    check_persistent(3);
    check_persistent(LONGEST);
    check_shared_types();

    double before = peak_mib();
    run_threads(THREADS, make_use_and_free);
    DEMAND(peak_mib() - before < 30, "freed types kept %.0f MiB", peak_mib() - before);
    return finish();
}
