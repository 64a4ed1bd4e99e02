/* ranks: 3 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter */
/* Many threads drain two senders with wildcard MPI_Mprobe and MPI_Improbe. Every message is
 * received exactly once, with the source, tag and size that its probe announced. */
#include "check.h"

enum { THREADS = 6, EACH = 5000, LARGE = 30000 };
static atomic_int claimed, seen[2 * EACH];

static int length(int n)
{
    return n % 211 == 0 ? LARGE : 1 + n % 97;
}

static void receiver(int id)
{
    int *buf = ints(LARGE);
    while (atomic_fetch_add(&claimed, 1) < 2 * EACH) {
        MPI_Message msg;
        MPI_Status probed, st;
        if (id % 2) {
            MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &msg, &probed);
            MPI_Mrecv(buf, int_count(&probed), MPI_INT, &msg, &st);
        } else {
            MPI_Request req;
            for (int found = 0; !found; sched_yield())
                MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &msg, &probed);
            MPI_Imrecv(buf, int_count(&probed), MPI_INT, &msg, &req);
            MPI_Wait(&req, &st);
        }
        int n = buf[0];
        CHECK(n >= 0 && n < 2 * EACH && msg == MPI_MESSAGE_NULL);
        CHECK(probed.MPI_SOURCE == 1 + n / EACH && probed.MPI_TAG == n % 17);
        CHECK(st.MPI_SOURCE == probed.MPI_SOURCE && st.MPI_TAG == probed.MPI_TAG);
        CHECK(int_count(&probed) == length(n) && int_count(&st) == length(n));
        CHECK(is_ramp(buf, length(n), n));
        CHECK(atomic_fetch_add(&seen[n], 1) == 0);
    }
    free(buf);
}

int main(void)
{
    static MPI_Request req[EACH];
    static int data[2 * EACH + LARGE];
    start(3);
    if (rank == 0) {
        run_threads(THREADS, receiver);
        for (int n = 0; n < 2 * EACH; n++)
            CHECK(seen[n] == 1);
    } else {
        ramp(data, 2 * EACH + LARGE, 0);
        for (int i = 0, n = (rank - 1) * EACH; i < EACH; i++, n++)
            MPI_Isend(data + n, length(n), MPI_INT, 0, n % 17, WORLD, &req[i]);
        for (int i = 0; i < EACH; i++)
            MPI_Wait(&req[i], MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
    int more;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &more, MPI_STATUS_IGNORE);
    CHECK(!more);
    return finish();
}
