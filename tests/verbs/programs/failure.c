/* failure SCENE HANDLER [COMMAND]: what a program sees when the network fails. Rank 0 runs the
 * command, which breaks it, at the scene's moment. Each rank prints MPI_Finalize's error. */
#include "../../support/generalized.h"
#include "../../support/programs/failing.h"

#include <signal.h>

enum { POISON = -(1 << 30) };

static const char *command;

static void break_network(void)
{
    if (rank == 0 && command)
        CHECK(system(command) == 0); // NOLINT(cert-env33-c)
}

/* ---- Calls that begin after the failure ---- */

static void never_combine(void *, void *, int *, MPI_Datatype *)
{
    CHECK(false);
}

static void try_collectives(void)
{
    int *values = ints(LARGE);
    MPI_Op op;
    MPI_Op_create(never_combine, true, &op);
    FAILS(MPI_Barrier(WORLD));
    FAILS(MPI_Bcast(values, 1, MPI_INT, 0, WORLD));
    FAILS(MPI_Allreduce(MPI_IN_PLACE, values, LARGE, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_INT, op, WORLD));
    FAILS(MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT, values, 1, MPI_INT, WORLD));
    MPI_Op_free(&op);
    free(values);

    MPI_Group group;
    MPI_Comm made[3] = {WORLD, WORLD, WORLD};
    MPI_Comm_group(WORLD, &group);
    FAILS(MPI_Comm_dup(WORLD, &made[0]));
    FAILS(MPI_Comm_split(WORLD, 0, 0, &made[1]));
    FAILS(MPI_Comm_create_group(WORLD, group, 0, &made[2]));
    CHECK(made[0] == MPI_COMM_NULL && made[1] == MPI_COMM_NULL && made[2] == MPI_COMM_NULL);
    MPI_Group_free(&group);
}

static void try_requests(void)
{
    int flag, index, count, indices[2];
    MPI_Status statuses[2];
    MPI_Request requests[2] = {post_unsent(), post_unsent()};
    FAILS(MPI_Request_get_status(requests[0], &flag, MPI_STATUS_IGNORE));
    FAILS(MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE));
    CHECK(flag && requests[0] == MPI_REQUEST_NULL);
    CHECK(!MPI_Cancel(&requests[1]));
    FAILS(MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE));
    CHECK(index == 1);

    for (int call = 0; call < 3; call++) {
        requests[0] = post_unsent();
        CHECK(!MPI_Isend(nullptr, 0, MPI_INT, rank, 0, WORLD, &requests[1]));
        FAILS_IN_STATUS(call == 0   ? MPI_Waitall(2, requests, statuses)
                        : call == 1 ? MPI_Testall(2, requests, &flag, statuses)
                                    : MPI_Waitsome(2, requests, &count, indices, statuses));
        for (int i = 0; i < 2; i++)
            CHECK(requests[i] == MPI_REQUEST_NULL && names_cause(statuses[i].MPI_ERROR));
    }

    MPI_Send_init(nullptr, 0, MPI_INT, 0, 0, WORLD, &requests[0]);
    for (int round = 0; round < 2; round++) {
        CHECK(!MPI_Start(&requests[0]));
        FAILS(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    }
    CHECK(!MPI_Request_free(&requests[0]));
}

static void try_everything(void)
{
    int flag, peer = (rank + 1) % size;
    FAILS(MPI_Send(nullptr, 0, MPI_INT, peer, 0, WORLD));
    FAILS(MPI_Sendrecv(nullptr, 0, MPI_INT, peer, 0, nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD,
                       MPI_STATUS_IGNORE));
    FAILS(MPI_Iprobe(peer, 0, WORLD, &flag, MPI_STATUS_IGNORE));
    CHECK(!flag);
    MPI_Message message;
    FAILS(MPI_Mprobe(peer, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE));
    CHECK(message == MPI_MESSAGE_NULL);
    try_requests();
    try_collectives();

    void *memory;
    MPI_Request flush;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    FAILS(MPI_Bsend(&flag, 1, MPI_INT, peer, 0, WORLD));
    MPI_Buffer_iflush(&flush);
    FAILS(MPI_Wait(&flush, MPI_STATUS_IGNORE));
    FAILS(MPI_Buffer_detach(&memory, &flag));
    CHECK(memory == MPI_BUFFER_AUTOMATIC);

    CHECK(!MPI_Send(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD));
    CHECK(!MPI_Barrier(MPI_COMM_SELF));
}

/* ---- Threads that are waiting when it fails ---- */

static MPI_Request generalized;

/* The send is complete before anybody can know that it is lost. */
static void lose_a_message(void)
{
    break_network();
    if (rank == 0)
        CHECK(!MPI_Send(&rank, 1, MPI_INT, size - 1, 0, WORLD));
    FAILS(receive_unsent(MPI_ANY_SOURCE));
}

static void flush_unreceived(void)
{
    int *values = ints(LARGE), bytes;
    void *memory;
    MPI_Comm_attach_buffer(WORLD, MPI_BUFFER_AUTOMATIC, 0);
    int code = MPI_Bsend(values, LARGE, MPI_INT, rank, UNSENT + 1, WORLD);
    FAILS(code ? code : MPI_Comm_flush_buffer(WORLD));
    FAILS(MPI_Comm_detach_buffer(WORLD, &memory, &bytes));
    free(values);
}

enum { WAITERS = 7 };

static void wait_in_own_way(int thread)
{
    int code = MPI_SUCCESS, flag = false;
    MPI_Request request = thread == 1 ? generalized : MPI_REQUEST_NULL;
    switch (thread) {
    case 0:
        lose_a_message();
        sleep_ms(100);
        CHECK(!MPI_Grequest_complete(generalized));
        break;
    case 1:
        CHECK(!MPI_Wait(&request, MPI_STATUS_IGNORE));
        break;
    case 2:
        FAILS(MPI_Probe(MPI_ANY_SOURCE, UNSENT, WORLD, MPI_STATUS_IGNORE));
        break;
    case 3:
        FAILS(MPI_Ssend(nullptr, 0, MPI_INT, rank, UNSENT + 2, WORLD));
        break;
    case 4:
        for (request = post_unsent(); !flag; sleep_ms(100))
            code = MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        FAILS(code);
        break;
    case 5:
        flush_unreceived();
        break;
    default:
        FAILS(receive_unsent(0));
    }
}

/* ---- Scenes ---- */

static void threads(void)
{
    if (command && (rank == 0 || rank == size - 1))
        greet(size - 1 - rank);
    start_empty_request(&generalized);
    run_threads(WAITERS, wait_in_own_way);
    try_everything();
}

static void small(void)
{
    if (command)
        greet(1 - rank);
    lose_a_message();
}

static void stream_or_break(int thread)
{
    if (thread == 1) {
        break_network();
        return;
    }
    int *values = ints(LARGE), code = MPI_SUCCESS;
    for (int round = 0; !code; round++) {
        code = rank == 0 ? MPI_Send(ramp(values, LARGE, round), LARGE, MPI_INT, 1, 0, WORLD)
                         : MPI_Recv(values, LARGE, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(code || is_ramp(values, LARGE, round));
    }
    FAILS(code);
    free(values);
}

static void large(void)
{
    greet(1 - rank);
    run_threads(2, stream_or_break);
}

/* Rank 0 gets through MPI_Finalize's barrier, but its own message does not. */
static void finalize(void)
{
    greet(1 - rank);
    if (rank == 1) {
        announce("leaving");
        return;
    }
    await("leaving", 1);
    sleep_ms(300);
    break_network();
}

/* With manual progress, and a command that spares what is connected. Rank 0 gives up on transfers
 * with rank 1, on its node, and with rank 2. Only then do those two go on with them. */
static void give_up_buffers(int *out, int *in)
{
    MPI_Request requests[3];
    greet(1);
    greet(2);
    MPI_Irecv(in, LARGE, MPI_INT, 2, 1, WORLD, &requests[0]);
    CHECK(!MPI_Recv(nullptr, 0, MPI_INT, 2, 2, WORLD, MPI_STATUS_IGNORE));
    /* A thread that tests is not expected to wait, so rank 1 will copy the message by itself. */
    int flag;
    MPI_Iprobe(1, UNSENT, WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Isend(out, LARGE, MPI_INT, 1, 1, WORLD, &requests[1]);
    MPI_Isend(out, LARGE, MPI_INT, 2, 1, WORLD, &requests[2]);
    break_network();
    FAILS(MPI_Ssend(nullptr, 0, MPI_INT, 3, 0, WORLD));
    for (int i = 0; i < 3; i++)
        FAILS(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
    ramp(out, LARGE, POISON);
    ramp(in, LARGE, POISON);
    announce("reused");
    await("tried", 1);
    await("tried", 2);
    CHECK(is_ramp(in, LARGE, POISON));
}

static void go_on_too_late(int *out, int *in)
{
    MPI_Request send = MPI_REQUEST_NULL;
    greet(0);
    if (rank == 2) {
        MPI_Isend(out, LARGE, MPI_INT, 0, 1, WORLD, &send);
        CHECK(!MPI_Send(nullptr, 0, MPI_INT, 0, 2, WORLD));
    }
    await("reused", 0);
    FAILS(MPI_Recv(in, LARGE, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE));
    CHECK(in[0] == 0);
    if (rank == 2)
        FAILS(MPI_Wait(&send, MPI_STATUS_IGNORE));
    announce("tried");
}

static void buffers(void)
{
    int *out = ramp(ints(LARGE), LARGE, 1), *in = ints(LARGE);
    if (rank == 0)
        give_up_buffers(out, in);
    else if (rank < 3)
        go_on_too_late(out, in);
    else
        FAILS(receive_unsent(0));
    free(out);
    free(in);
}

static void killed(void)
{
    greet(1 - rank);
    if (rank == 1)
        raise(SIGKILL);
    FAILS(receive_unsent(1));
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {{"threads", threads},
                                          {"small", small},
                                          {"large", large},
                                          {"finalize", finalize},
                                          {"buffers", buffers},
                                          {"killed", killed},
                                          {}};
    CHECK(argc >= 3);
    command = argv[3];
    play(scenes, argv[1], argv[2]);
    return 0;
}
