/* ranks: 1 2 */
/* also with: WEFT_SINGLE_COPY=off; WEFT_SPREAD=always */
/* A large message stays in the send buffer until it is received, so a bit can flip there. Each
 * damaged message is followed by a sound one. */
#include "damage.h"

/* Over a network, the last few bytes are a piece of their own if the receiver has gaps. */
enum { BYTES = (256 << 10) + 100, SEVERAL_WRITES = (4 << 20) + 100 };

#define NO_FLIP SIZE_MAX

enum mode { STANDARD, SYNCHRONOUS, PERSISTENT, MODES };

/* Returns once the receiver may start. */
static MPI_Request offer(enum mode mode, const struct payload *out, size_t flip)
{
    MPI_Request send = MPI_REQUEST_NULL;
    begin_trial(0);
    if (sends) {
        fill(out);
        (mode == STANDARD      ? MPI_Isend
         : mode == SYNCHRONOUS ? MPI_Issend
                               : MPI_Send_init)(ARGUMENTS(*out), receiver, TAG, WORLD, &send);
        if (mode == PERSISTENT)
            MPI_Start(&send);
        if (flip != NO_FLIP)
            flip_bit(out, flip);
    }
    MPI_Barrier(WORLD);
    return send;
}

static void transfer(enum mode mode, const struct payload *out, const struct payload *in,
                     size_t flip)
{
    MPI_Request send = offer(mode, out, flip);
    if (receives)
        receive_and_judge(in, flip != NO_FLIP);
    must_succeed(&send);
    if (send != MPI_REQUEST_NULL)
        MPI_Request_free(&send);
}

static void flip_everywhere(size_t bytes, bool strided_out, bool strided_in)
{
    struct payload out = new_payload(bytes, strided_out), in = new_payload(bytes, strided_in);
    const size_t flips[MODES] = {0, bytes / 2, bytes - 1};
    for (enum mode mode = 0; mode < MODES; mode++) {
        transfer(mode, &out, &in, flips[mode]);
        transfer(mode, &out, &in, NO_FLIP);
    }
    free_payload(&out);
    free_payload(&in);
}

static int handled;

static void count_error(MPI_Comm *comm, int *code, ...)
{
    handled += *comm == WORLD && *code == MPI_ERR_IN_STATUS;
}

/* Among several requests, and with the program's own handler. */
static void matched_receive(const struct payload *out, const struct payload *in)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    MPI_Request requests[2] = {offer(STANDARD, out, 1), MPI_REQUEST_NULL};
    if (receives) {
        MPI_Message message;
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Imrecv(ARGUMENTS(*in), &message, &requests[1]);
    }
    MPI_Status statuses[2];
    CHECK(MPI_Waitall(2, requests, statuses) == (receives ? MPI_ERR_IN_STATUS : MPI_SUCCESS));
    CHECK(handled == receives);
    CHECK(!receives || (statuses[0].MPI_ERROR == MPI_SUCCESS &&
                        statuses[1].MPI_ERROR == MPI_ERR_OTHER && wrong_bits(in) == 1));
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
}

/* What stays with the sender must not count as damage. */
static void truncated(const struct payload *out, size_t room)
{
    struct payload in = new_payload(room, false);
    MPI_Request send = offer(STANDARD, out, NO_FLIP);
    if (receives) {
        CHECK(MPI_Recv(ARGUMENTS(in), sender, TAG, WORLD, MPI_STATUS_IGNORE) == MPI_ERR_TRUNCATE);
        CHECK(wrong_bits(&in) == 0);
    }
    must_succeed(&send);
    free_payload(&in);
}

int main(void)
{
    start_checking(false);
    for (int layouts = 0; layouts < 4; layouts++)
        flip_everywhere(BYTES, layouts & 1, layouts & 2);
    if (native)
        flip_everywhere(SEVERAL_WRITES, false, false);

    struct payload out = new_payload(BYTES, false), in = new_payload(BYTES, false);
    matched_receive(&out, &in);
    truncated(&out, 0);
    truncated(&out, BYTES - 1);
    free_payload(&out);
    free_payload(&in);
    return finish();
}
