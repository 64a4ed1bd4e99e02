/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always */
/* Damage to a message that waits: for its receive, for room in its link, or in the library's copy.
 */
#include "damage.h"

enum { SMALL = 2000, LARGE = 100000 };

typedef int send_call(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

/* The probe makes the receiver take the message out of its link. */
static MPI_Request leave_unexpected(send_call *call, const struct payload *out, size_t offset,
                                    bool damaged)
{
    MPI_Request send = MPI_REQUEST_NULL;
    begin_trial(offset);
    if (sends) {
        fill(out);
        call(ARGUMENTS(*out), receiver, TAG, WORLD, &send);
    }
    if (receives) {
        MPI_Status status;
        int bytes;
        MPI_Probe(sender, TAG, WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        CHECK((size_t)bytes == out->bytes);
        CHECK(!damaged || flip_marks(out) > 0);
    }
    return send;
}

static void unexpected(send_call *call, size_t bytes, bool strided_out, bool strided_in)
{
    struct payload out = new_payload(bytes, strided_out), in = new_payload(bytes, strided_in);
    for (int damaged = 1; damaged >= 0; damaged--) {
        MPI_Request send = leave_unexpected(call, &out, bytes - MARK_BYTES, damaged);
        if (receives)
            receive_and_judge(&in, damaged);
        must_succeed(&send);
    }
    free_payload(&out);
    free_payload(&in);
}

static void truncated(size_t offset, bool damaged)
{
    struct payload out = new_payload(SMALL, false), in = new_payload(SMALL / 2, true);
    MPI_Request send = leave_unexpected(MPI_Isend, &out, offset, damaged);
    if (receives) {
        int code = MPI_Recv(ARGUMENTS(in), sender, TAG, WORLD, MPI_STATUS_IGNORE);
        CHECK(damaged ? reports_damage(code, SMALL) : code == MPI_ERR_TRUNCATE);
        CHECK(wrong_bits(&in) == (damaged && offset < in.bytes));
    }
    must_succeed(&send);
    free_payload(&out);
    free_payload(&in);
}

/* Sends until one message finds no room, and so is still in its buffer. */
static void backlogged(void)
{
    struct payload out = new_payload(SMALL, false), in = new_payload(SMALL, false);
    MPI_Request send = MPI_REQUEST_NULL;
    int sent = 0;
    begin_trial(0);
    meet();
    if (sends) {
        fill(&out);
        for (int done = true; done; sent++) {
            MPI_Isend(ARGUMENTS(out), receiver, TAG, WORLD, &send);
            MPI_Test(&send, &done, MPI_STATUS_IGNORE);
        }
        flip_bit(&out, SMALL / 2);
    }
    meet();
    MPI_Bcast(&sent, 1, MPI_INT, sender, WORLD);
    for (int index = 0; receives && index < sent; index++)
        receive_and_judge(&in, index == sent - 1);
    must_succeed(&send);
    free_payload(&out);
    free_payload(&in);
}

/* The program's buffer stays sound, and the library's packed copy of it does not. */
static void copied(bool replacing, bool damaged)
{
    struct payload out = new_payload(LARGE, true), in = new_payload(LARGE, false);
    MPI_Request send = MPI_REQUEST_NULL;
    begin_trial(LARGE / 2);
    if (sends) {
        fill(&out);
        if (replacing)
            MPI_Isendrecv_replace(ARGUMENTS(out), receiver, TAG, receiver, TAG + 1, WORLD, &send);
        else
            MPI_Bsend(ARGUMENTS(out), receiver, TAG, WORLD);
        CHECK(!damaged || flip_marks(nullptr) > 0);
    }
    MPI_Barrier(WORLD);
    if (receives)
        receive_and_judge(&in, damaged);
    if (receives && replacing)
        MPI_Send(nullptr, 0, MPI_BYTE, sender, TAG + 1, WORLD);
    must_succeed(&send);
    MPI_Buffer_flush();
    free_payload(&out);
    free_payload(&in);
}

int main(void)
{
    start_checking(true);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    unexpected(MPI_Isend, MARK_BYTES + 1, false, false);
    unexpected(MPI_Isend, SMALL, true, false);
    unexpected(MPI_Isend, SMALL, false, true);
    unexpected(MPI_Issend, SMALL, false, false);
    unexpected(MPI_Ibsend, SMALL, true, true);
    truncated(0, true);
    truncated(SMALL - MARK_BYTES, true);
    truncated(0, false);
    for (int choice = 0; choice < 4; choice++)
        copied(choice & 2, !(choice & 1));
    if (size > 1)
        backlogged();
    return finish();
}
