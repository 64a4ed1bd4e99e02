/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always; WEFT_SINGLE_COPY=off */
/* Buffered sends: what fits, what is refused, and when detaching and flushing return. */
#include "ring.h"

enum { SLOT = LARGE * sizeof(int) + MPI_BSEND_OVERHEAD, SLOTS = 3, GUARD = 64 };

static int out[LARGE], in[LARGE];
static char memory[GUARD + 1 + SLOTS * SLOT + GUARD];
static char *const pool = memory + GUARD + 1; /* not aligned */

/* The program's buffer is free again as soon as the call returns. */
static int send_ramp(int first, MPI_Comm comm)
{
    int code = MPI_Bsend(ramp(out, LARGE, first), LARGE, MPI_INT, next, 0, comm);
    memset(out, 0, sizeof out);
    return class_of(code);
}

static void expect_ramp(int first, MPI_Comm comm)
{
    MPI_Recv(in, LARGE, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE);
    CHECK(is_ramp(in, LARGE, first));
}

static void detach(const void *expected, int expected_size)
{
    void *address;
    int bytes;
    CHECK(MPI_Buffer_detach((void *)&address, &bytes) == MPI_SUCCESS);
    CHECK(address == expected && bytes == expected_size);
}

static void refusals(void)
{
    CHECK(send_ramp(0, WORLD) == MPI_ERR_BUFFER);
    CHECK(MPI_Bsend(out, LARGE, MPI_INT, MPI_PROC_NULL, 0, WORLD) == MPI_SUCCESS);
    CHECK(class_of(MPI_Buffer_attach(pool, -1)) == MPI_ERR_ARG);
    CHECK(class_of(MPI_Buffer_attach(nullptr, 100)) == MPI_ERR_BUFFER);
    detach(nullptr, 0);

    MPI_Buffer_attach(pool, SLOT / 2);
    CHECK(class_of(MPI_Buffer_attach(pool, SLOT)) == MPI_ERR_BUFFER);
    CHECK(send_ramp(0, WORLD) == MPI_ERR_BUFFER);

    /* A start that fails leaves the request inactive. */
    MPI_Request request;
    MPI_Bsend_init(ramp(out, LARGE, 7), LARGE, MPI_INT, next, 0, WORLD, &request);
    CHECK(class_of(MPI_Start(&request)) == MPI_ERR_BUFFER);
    detach(pool, SLOT / 2);
    MPI_Buffer_attach(pool, SLOT);
    CHECK(MPI_Start(&request) == MPI_SUCCESS);
    MPI_Request_free(&request);
    expect_ramp(7, WORLD);
    detach(pool, SLOT);
}

/* The room of a received message can be used again, round and round. */
static void wrap_around(void)
{
    memset(memory, UNTOUCHED, sizeof memory);
    MPI_Buffer_attach(pool, SLOTS * SLOT);
    for (int i = 0; i < SLOTS; i++)
        CHECK(send_ramp(i, WORLD) == MPI_SUCCESS);
    CHECK(send_ramp(-1, WORLD) == MPI_ERR_BUFFER);
    for (int i = 0; i < 20; i++) {
        MPI_Barrier(WORLD);
        expect_ramp(i, WORLD);
        MPI_Barrier(WORLD);
        CHECK(send_ramp(i + SLOTS, WORLD) == MPI_SUCCESS);
    }
    for (int i = 20; i < 20 + SLOTS; i++)
        expect_ramp(i, WORLD);
    detach(pool, SLOTS * SLOT);
    CHECK(is_untouched(memory, GUARD + 1) && is_untouched(pool + (size_t)SLOTS * SLOT, GUARD));
}

static void late_receiver_or_detacher(int id)
{
    if (id == 0) {
        sleep_ms(20);
        expect_ramp(5, WORLD);
    } else {
        detach(pool, SLOT);
        memset(pool, 0, SLOT);
    }
}

static void detach_waits(void)
{
    MPI_Buffer_attach(pool, SLOT);
    CHECK(send_ramp(5, WORLD) == MPI_SUCCESS);
    run_threads(2, late_receiver_or_detacher);
}

/* A flush returns the thread's room, while others send and flush too. */
static void send_and_flush(int id)
{
    static int sent[SLOTS][LARGE], received[SLOTS][LARGE];
    for (int i = 0; i < 50; i++) {
        ramp(sent[id], LARGE, id + i);
        CHECK(MPI_Bsend(sent[id], LARGE, MPI_INT, rank, id, WORLD) == MPI_SUCCESS);
        MPI_Recv(received[id], LARGE, MPI_INT, rank, id, WORLD, MPI_STATUS_IGNORE);
        CHECK(is_ramp(received[id], LARGE, id + i));
        MPI_Buffer_flush();
    }
}

static void shared_by_threads(void)
{
    MPI_Buffer_attach(pool, SLOTS * SLOT);
    run_threads(SLOTS, send_and_flush);
    detach(pool, SLOTS * SLOT);
}

/* A flush covers the messages that came before it, and no later one. */
static void flush_automatic(void)
{
    MPI_Request flush;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, -1); /* the size is ignored */
    CHECK(send_ramp(1, WORLD) == MPI_SUCCESS);
    MPI_Buffer_iflush(&flush);
    CHECK(send_ramp(2, WORLD) == MPI_SUCCESS);
    CHECK(!is_complete(flush));
    MPI_Barrier(WORLD);
    expect_ramp(1, WORLD);
    CHECK(MPI_Wait(&flush, MPI_STATUS_IGNORE) == MPI_SUCCESS && flush == MPI_REQUEST_NULL);
    MPI_Barrier(WORLD);
    expect_ramp(2, WORLD);
    CHECK(MPI_Buffer_flush() == MPI_SUCCESS);
    detach(MPI_BUFFER_AUTOMATIC, 0);
}

/* A communicator's own buffer comes before that of the process, and serves no other. */
static void communicator_buffer(void)
{
    MPI_Comm comm;
    MPI_Request flush;
    void *address;
    int bytes;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_attach_buffer(comm, pool, SLOT);
    CHECK(send_ramp(0, WORLD) == MPI_ERR_BUFFER);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    CHECK(send_ramp(1, comm) == MPI_SUCCESS && send_ramp(2, comm) == MPI_ERR_BUFFER);
    MPI_Comm_iflush_buffer(comm, &flush);
    CHECK(!is_complete(flush));
    MPI_Barrier(WORLD);
    expect_ramp(1, comm);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    CHECK(MPI_Comm_flush_buffer(comm) == MPI_SUCCESS);
    MPI_Comm_detach_buffer(comm, (void *)&address, &bytes);
    CHECK(address == pool && bytes == SLOT);

    CHECK(send_ramp(3, comm) == MPI_SUCCESS && send_ramp(4, comm) == MPI_SUCCESS);
    expect_ramp(3, comm);
    expect_ramp(4, comm);
    detach(MPI_BUFFER_AUTOMATIC, 0);

    /* Freeing the communicator gives its buffer back. */
    MPI_Request receive;
    MPI_Comm_attach_buffer(comm, pool, SLOT);
    CHECK(send_ramp(6, comm) == MPI_SUCCESS);
    MPI_Irecv(in, LARGE, MPI_INT, previous, 0, comm, &receive);
    MPI_Comm_free(&comm);
    memset(pool, 0, SLOT);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    CHECK(is_ramp(in, LARGE, 6));
}

/* MPI_Finalize delivers what is still buffered. */
static void leave_attached(void)
{
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    if (rank == 0)
        CHECK(send_ramp(9, WORLD) == MPI_SUCCESS);
    if (previous == 0) {
        sleep_ms(20);
        expect_ramp(9, WORLD);
    }
}

int main(void)
{
    start_ring();
    let_errors_return();
    refusals();
    wrap_around();
    detach_waits();
    shared_by_threads();
    flush_automatic();
    communicator_buffer();
    leave_attached();
    return finish();
}
