/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always; WEFT_SINGLE_COPY=off */
/* Every form of send delivers every length, whether the receive or the message comes first. */
#include "ring.h"

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int requested_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static const struct mode {
    blocking_send *blocking;
    requested_send *nonblocking;
    requested_send *persistent;
} modes[] = {
    {MPI_Send, MPI_Isend, MPI_Send_init},
    {MPI_Ssend, MPI_Issend, MPI_Ssend_init},
    {MPI_Bsend, MPI_Ibsend, MPI_Bsend_init},
    {MPI_Rsend, MPI_Irsend, MPI_Rsend_init},
};

enum { STANDARD, SYNCHRONOUS, BUFFERED, READY, MODES };
enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };
enum { MOST_BYTES = (4 << 20) + 1, SLACK = 70 };

static unsigned char out[MOST_BYTES + SLACK], in[MOST_BYTES + 2 * SLACK];

static MPI_Request begin_send(int mode, enum form form, const void *data, int bytes, int tag)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (form == BLOCKING) {
        modes[mode].blocking(data, bytes, MPI_BYTE, next, tag, WORLD);
    } else if (form == NONBLOCKING) {
        modes[mode].nonblocking(data, bytes, MPI_BYTE, next, tag, WORLD, &request);
    } else {
        modes[mode].persistent(data, bytes, MPI_BYTE, next, tag, WORLD, &request);
        MPI_Start(&request);
    }
    return request;
}

static void transfer(int mode, enum form form, int bytes, bool receive_first)
{
    static int serial;
    int tag = serial++, count;
    unsigned char *from = fill_pattern(out + tag % 3, bytes, tag + rank), *to = in + tag % 5;
    memset(to, UNTOUCHED, bytes + SLACK);

    MPI_Request send, receive;
    MPI_Status status;
    if (receive_first) {
        MPI_Irecv(to, bytes + SLACK, MPI_BYTE, previous, tag, WORLD, &receive);
        MPI_Barrier(WORLD);
        send = begin_send(mode, form, from, bytes, tag);
        MPI_Wait(&receive, soiled(&status));
    } else {
        send = begin_send(mode, form, from, bytes, tag);
        MPI_Probe(previous, tag, WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
        CHECK(mode != SYNCHRONOUS || !is_complete(send));
        CHECK(mode != BUFFERED || is_complete(send));
        MPI_Barrier(WORLD);
        MPI_Recv(to, bytes + SLACK, MPI_BYTE, previous, tag, WORLD, soiled(&status));
    }
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK(count == bytes && status.MPI_SOURCE == previous && status.MPI_TAG == tag);
    CHECK(has_pattern(to, bytes, tag + previous) && is_untouched(to + bytes, SLACK));

    MPI_Wait(&send, soiled(&status));
    CHECK(!was_cancelled(&status) && (send != MPI_REQUEST_NULL) == (form == PERSISTENT));
    if (form == PERSISTENT)
        MPI_Request_free(&send);
}

int main(void)
{
    start_ring();
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    int longest = full ? MOST_BYTES : (1 << 19) + 1;
    for (int bytes = 0; bytes <= longest; bytes = next_length(bytes)) {
        for (int mode = 0; mode < MODES; mode++) {
            for (enum form form = 0; form < FORMS; form++) {
                transfer(mode, form, bytes, true);
                if (mode != READY && (form != BLOCKING || mode == BUFFERED))
                    transfer(mode, form, bytes, false);
            }
        }
    }
    CHECK(nothing_waits(WORLD));
    return finish();
}
