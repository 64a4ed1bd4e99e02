/* ranks: 1 2 4 */
/* also with: WEFT_CHECKSUM=1 */
/* Partitioned messages: cut differently at each end, readied by many threads, and early. */
#include "datatype/expect.h"
#include "stress/mode.h"

enum { THREADS = 4, MOST_RANKS = 4 };

static MPI_Request sends[MOST_RANKS], receives[MOST_RANKS];
static int *outgoing, partitions, items, round_number;

static void ready_share(int thread)
{
    for (int partition = partitions - 1 - thread; partition >= 0; partition -= THREADS) {
        ramp(outgoing + (size_t)partition * items, items, partition * items + round_number + rank);
        for (int peer = 0; peer < size; peer++)
            MPI_Pready(partition, sends[peer]);
    }
}

static void *ready_all(void *unused)
{
    run_threads(THREADS, ready_share);
    return unused;
}

/* One buffer goes to every rank. The receiver's items are three ints with gaps, so that the
 * sender's partitions end inside them. This thread waits while the others make them ready. */
static void check_all_to_all(int sent_partitions, int sent_items, int received_partitions)
{
    partitions = sent_partitions, items = sent_items;
    size_t total = (size_t)partitions * items;
    int *incoming = ints(2 * total * size);
    MPI_Datatype spaced, triple;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_contiguous(3, spaced, &triple);
    MPI_Type_commit(&triple);
    outgoing = ints(total);
    for (int peer = 0; peer < size; peer++) {
        MPI_Psend_init(outgoing, partitions, items, MPI_INT, peer, 1, WORLD, MPI_INFO_NULL,
                       &sends[peer]);
        MPI_Precv_init(incoming + 2 * total * peer, received_partitions,
                       (MPI_Count)total / 3 / received_partitions, triple, peer, 1, WORLD,
                       MPI_INFO_NULL, &receives[peer]);
    }
    MPI_Type_free(&triple);
    MPI_Type_free(&spaced);
    for (round_number = 0; round_number < scaled(12); round_number++) {
        MPI_Status statuses[MOST_RANKS];
        pthread_t readier;
        MPI_Startall(size, receives);
        MPI_Startall(size, sends);
        CHECK(pthread_create(&readier, nullptr, ready_all, nullptr) == 0);
        MPI_Waitall(size, receives, statuses);
        MPI_Waitall(size, sends, MPI_STATUSES_IGNORE);
        pthread_join(readier, nullptr);
        for (int peer = 0; peer < size; peer++) {
            CHECK(statuses[peer].MPI_SOURCE == peer && statuses[peer].MPI_TAG == 1 &&
                  int_count(&statuses[peer]) == (int)total);
            for (size_t i = 0; i < 2 * total; i++)
                CHECK(incoming[2 * total * peer + i] ==
                      (i % 2 ? 0 : (int)i / 2 + round_number + peer));
        }
    }
    for (int peer = 0; peer < size; peer++) {
        MPI_Request_free(&sends[peer]);
        MPI_Request_free(&receives[peer]);
    }
    free(incoming);
    free(outgoing);
}

static bool has_arrived(MPI_Request request, int partition)
{
    int flag;
    MPI_Parrived(request, partition, &flag);
    return flag;
}

/* The rest are made ready only once the first has come. */
static void check_early(int length)
{
    int next = (rank + 1) % size, last = (rank + size - 1) % size;
    int *out = ramp(ints(4 * (size_t)length), 4 * (size_t)length, rank),
        *in = ints(4 * (size_t)length);
    MPI_Request send, receive;
    MPI_Psend_init(out, 4, length, MPI_INT, next, 2, WORLD, MPI_INFO_NULL, &send);
    MPI_Precv_init(in, 2, 2 * (MPI_Count)length, MPI_INT, last, 2, WORLD, MPI_INFO_NULL, &receive);
    CHECK(has_arrived(receive, 0));
    MPI_Start(&send);
    MPI_Start(&receive);
    MPI_Pready_range(1, 3, send);
    if (rank == 0 && size > 1 && native)
        sleep_ms(600);
    double took = -now();
    while (!has_arrived(receive, 1))
        sched_yield();
    took += now();
    DEMAND(progress_is("manual") || took < 0.5, "waited %.2f s for a sender that was away", took);
    CHECK(is_ramp(in + 2 * (size_t)length, 2 * (size_t)length, last + 2 * length) &&
          !has_arrived(receive, 0));
    MPI_Barrier(WORLD);
    MPI_Pready_list(1, (int[]){0}, send);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    CHECK(is_ramp(in, 4 * (size_t)length, last));
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
    free(in);
    free(out);
}

/* They match in the order they were made, and never an ordinary message. */
static void check_matching(void)
{
    int out[3] = {10, 20, 30}, in[3];
    MPI_Request requests[4];
    for (int i = 0; i < 2; i++) {
        MPI_Psend_init(&out[i], 1, 1, MPI_INT, rank, 3, WORLD, MPI_INFO_NULL, &requests[i]);
        MPI_Precv_init(&in[i], 1, 1, MPI_INT, rank, 3, WORLD, MPI_INFO_NULL, &requests[3 - i]);
    }
    MPI_Startall(4, requests);
    MPI_Pready(0, requests[1]);
    MPI_Pready(0, requests[0]);
    MPI_Sendrecv(&out[2], 1, MPI_INT, rank, 3, &in[2], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    CHECK(memcmp(in, out, sizeof in) == 0);
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);
}

/* Returns the receive's code. */
static int pass(int peer, int sent, int room)
{
    int out[4] = {1, 2, 3, 4}, in[4] = {};
    MPI_Request send, receive;
    MPI_Psend_init(out, sent, 1, MPI_INT, peer, 4, WORLD, MPI_INFO_NULL, &send);
    MPI_Precv_init(in, room, 1, MPI_INT, peer, 4, WORLD, MPI_INFO_NULL, &receive);
    MPI_Start(&receive);
    MPI_Start(&send);
    for (int partition = 0; partition < sent; partition++)
        MPI_Pready(partition, send);
    CHECK(MPI_Wait(&send, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    int code = MPI_Wait(&receive, MPI_STATUS_IGNORE);
    for (int i = 0; i < 4; i++)
        CHECK(in[i] == (i < sent && i < room && peer != MPI_PROC_NULL ? out[i] : 0));
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
    return code;
}

static void check_refusals(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(pass(rank, 0, 0) == MPI_SUCCESS && pass(MPI_PROC_NULL, 2, 3) == MPI_SUCCESS);
    EXPECT_ERROR(pass(rank, 4, 2), MPI_ERR_TRUNCATE, "have 16 bytes, but the receive's have 8");
    EXPECT_ERROR(pass(rank, 1, 2), MPI_ERR_COUNT, "have 4 bytes, but the receive's have 8");

    int data[2], flag;
    MPI_Request send;
    EXPECT_ERROR(
        MPI_Precv_init(data, 2, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_INFO_NULL, &send),
        MPI_ERR_RANK, "source");
    MPI_Psend_init(data, 2, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &send);
    EXPECT_ERROR(MPI_Pready(0, send), MPI_ERR_REQUEST, "not been started");
    MPI_Start(&send);
    EXPECT_ERROR(MPI_Pready(2, send), MPI_ERR_ARG, "no partition 2 among 2");
    EXPECT_ERROR(MPI_Parrived(send, 0, &flag), MPI_ERR_REQUEST, "not a partitioned receive");
    MPI_Pready(1, send);
    EXPECT_ERROR(MPI_Pready_range(0, 1, send), MPI_ERR_ARG, "partition 1 is ready already");
    MPI_Pready(0, send);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Request_free(&send);
}

int main(void)
{
    start(ANY_SIZE);
    check_all_to_all(1, 3, 1);
    check_all_to_all(6, scaled(10000) * 4, 4);
    check_all_to_all(3 * 63, 2, 7);
    check_all_to_all(3 * sized(1000, 100000), 1, 1);
    check_early(1);
    check_early(scaled(100000));
    check_matching();
    MPI_Barrier(WORLD);
    check_refusals();
    return finish();
}
