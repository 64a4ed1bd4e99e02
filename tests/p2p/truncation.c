/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always; WEFT_SINGLE_COPY=off */
/* A receive that is too short gets what fits, writes nothing else, and reports MPI_ERR_TRUNCATE.
 * The send completes, and the next message is unharmed. */
#include "ring.h"

enum way { POSTED, PERSISTENT, UNEXPECTED, MATCHED, WAYS };
enum { MOST_BYTES = (2 << 20) + 1, TAG = 3 };

static unsigned char out[2 * MOST_BYTES], in[2 * MOST_BYTES];

/* Indexed by step - 1: every byte, and every other byte. */
static MPI_Datatype stepping[2];

static int receive(enum way way, int room, MPI_Datatype type, MPI_Request *early,
                   MPI_Status *status)
{
    if (way == POSTED || way == PERSISTENT)
        return MPI_Wait(early, status);
    if (way == UNEXPECTED) {
        MPI_Probe(previous, TAG, WORLD, MPI_STATUS_IGNORE);
        return MPI_Recv(in, room, type, previous, TAG, WORLD, status);
    }
    MPI_Message message;
    MPI_Mprobe(previous, TAG, WORLD, &message, MPI_STATUS_IGNORE);
    return MPI_Mrecv(in, room, type, &message, status);
}

static void overflow(int bytes, int room, enum way way, size_t send_step, size_t receive_step)
{
    MPI_Datatype type = stepping[receive_step - 1];
    memset(in, UNTOUCHED, bytes * receive_step);
    MPI_Request early = MPI_REQUEST_NULL, sends[2];
    if (way == POSTED)
        MPI_Irecv(in, room, type, previous, TAG, WORLD, &early);
    if (way == PERSISTENT) {
        MPI_Recv_init(in, room, type, previous, TAG, WORLD, &early);
        MPI_Start(&early);
    }
    MPI_Barrier(WORLD);
    MPI_Isend(out, bytes, stepping[send_step - 1], next, TAG, WORLD, &sends[0]);
    MPI_Isend(&room, 1, MPI_INT, next, TAG, WORLD, &sends[1]);

    MPI_Status status;
    int count, follower;
    CHECK(class_of(receive(way, room, type, &early, soiled(&status))) == MPI_ERR_TRUNCATE);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK(count == room && status.MPI_SOURCE == previous && status.MPI_TAG == TAG);
    CHECK((early != MPI_REQUEST_NULL) == (way == PERSISTENT));
    if (way == PERSISTENT)
        CHECK(MPI_Request_free(&early) == MPI_SUCCESS);

    CHECK(MPI_Recv(&follower, 1, MPI_INT, previous, TAG, WORLD, &status) == MPI_SUCCESS);
    CHECK(follower == room);
    CHECK(MPI_Waitall(2, sends, MPI_STATUSES_IGNORE) == MPI_SUCCESS);
    MPI_Barrier(WORLD); /* a sender that writes into the receiver has finished by now */
    for (size_t i = 0; i < (size_t)room; i++) {
        CHECK(in[i * receive_step] == out[i * send_step]);
        in[i * receive_step] = UNTOUCHED;
    }
    CHECK(is_untouched(in, bytes * receive_step));
}

int main(void)
{
    start_ring();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN); /* that of MPI_COMM_SELF stays fatal */
    fill_pattern(out, sizeof out, 0);
    stepping[0] = MPI_BYTE;
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &stepping[1]);
    MPI_Type_commit(&stepping[1]);

    static const int lengths[] = {1, 8, 33, 64, 300, 5000, 65280, 65281, 70001, 600011, MOST_BYTES};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths - !full; i++) {
        int bytes = lengths[i], rooms[] = {0, bytes / 100, bytes / 2, bytes - 1};
        for (int r = 0; r < 4; r++)
            for (enum way way = 0; way < WAYS; way++)
                for (size_t steps = 0; steps < 4; steps++)
                    overflow(bytes, rooms[r], way, 1 + steps % 2, 1 + steps / 2);
    }
    MPI_Type_free(&stepping[1]);
    return finish();
}
