/* ranks: 1 */
/* A blocking receive may take a message straight from its link. Each case first warms up, so that
 * this thread owns the lane, and then sends to itself, so that the messages lie ready. */
#include "../support/check.h"

#include <string.h>

enum { WARMING_ROUNDS = 1000, REPEATS = 3 };

static void send_value(int value, int tag, MPI_Comm comm)
{
    MPI_Send(&value, 1, MPI_INT, 0, tag, comm);
}

static int receive_value(int source, int tag, MPI_Comm comm)
{
    int value = -1;
    MPI_Recv(&value, 1, MPI_INT, source, tag, comm, MPI_STATUS_IGNORE);
    return value;
}

static void warm_up(MPI_Comm comm, int tag)
{
    for (int round = 0; round < WARMING_ROUNDS; round++) {
        send_value(round, 0, comm);
        CHECK(receive_value(0, tag, comm) == round);
    }
}

static void posted_receive_goes_first(MPI_Comm comm, int tag)
{
    int first = -1;
    MPI_Request request;
    MPI_Irecv(&first, 1, MPI_INT, MPI_ANY_SOURCE, tag, comm, &request);
    send_value(1, 0, comm);
    send_value(2, 0, comm);
    CHECK(receive_value(0, tag, comm) == 2);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(first == 1);
}

static void waiting_message_goes_first(MPI_Comm comm, int tag)
{
    send_value(1, 0, comm);
    send_value(2, 7, comm);
    CHECK(receive_value(0, 7, comm) == 2);
    send_value(3, 0, comm);
    CHECK(receive_value(0, tag, comm) == 1);
    CHECK(receive_value(0, tag, comm) == 3);
}

static void status_and_bytes_are_exact(MPI_Comm comm, int tag)
{
    enum { LONGEST = 700, UNTOUCHED = 0xee };
    unsigned char out[LONGEST], in[LONGEST + 1];
    for (int bytes = 0; bytes <= LONGEST; bytes++) {
        for (int index = 0; index < bytes; index++)
            out[index] = (unsigned char)(index + bytes);
        memset(in, UNTOUCHED, sizeof in);
        MPI_Status status;
        int count, cancelled;
        MPI_Send(out, bytes, MPI_BYTE, 0, 0, comm);
        MPI_Recv(in, LONGEST, MPI_BYTE, MPI_ANY_SOURCE, tag, comm, &status);
        MPI_Get_count(&status, MPI_BYTE, &count);
        MPI_Test_cancelled(&status, &cancelled);
        CHECK(status.MPI_SOURCE == 0 && status.MPI_TAG == 0 && count == bytes && !cancelled);
        CHECK(memcmp(in, out, bytes) == 0 && in[bytes] == UNTOUCHED);
    }
}

static void truncation_is_reported(MPI_Comm comm, int tag)
{
    int out[] = {1, 2}, in[] = {0, 0}, class;
    MPI_Send(out, 2, MPI_INT, 0, 0, comm);
    MPI_Error_class(MPI_Recv(in, 1, MPI_INT, 0, tag, comm, MPI_STATUS_IGNORE), &class);
    CHECK(class == MPI_ERR_TRUNCATE && in[0] == 1 && in[1] == 0);
}

/* A sanitizer would object to the early look. */
static void other_lanes_are_still_served(MPI_Comm comm, int tag)
{
    static volatile int value;
    MPI_Request request;
    value = 0;
    MPI_Irecv((int *)&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    send_value(1, 0, MPI_COMM_SELF);
    for (double end = now() + 20; native && !value; warm_up(comm, tag))
        CHECK(now() < end);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(value == 1);
}

int main(void)
{
    start(1);
    void (*const cases[])(MPI_Comm, int) = {posted_receive_goes_first, waiting_message_goes_first,
                                            status_and_bytes_are_exact, truncation_is_reported,
                                            other_lanes_are_still_served};
    const int tags[] = {0, MPI_ANY_TAG};
    for (size_t tag = 0; tag < sizeof tags / sizeof *tags; tag++) {
        MPI_Comm comm;
        MPI_Comm_dup(WORLD, &comm);
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
        for (size_t index = 0; index < REPEATS * sizeof cases / sizeof *cases; index++) {
            warm_up(comm, tags[tag]);
            cases[index / REPEATS](comm, tags[tag]);
        }
        MPI_Comm_free(&comm);
    }
    return finish();
}
