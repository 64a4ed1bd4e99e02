/* ranks: 1 2 */
/* also with: WEFT_SPREAD=always */
/* Hundreds of thousands of receives or messages wait, and are matched in the worst order for a
 * list. A search through them, or a wait that rescans its array for each entry, would not end in
 * time.
 */
#include "ring.h"

enum { MOST = 400000 };

static int count, out[MOST], in[MOST];
static MPI_Request sends[MOST], receives[MOST];

static void post_all(void)
{
    memset(in, -1, sizeof in);
    for (int tag = 0; tag < count; tag++)
        MPI_Irecv(&in[tag], 1, MPI_INT, tag % 2 ? MPI_ANY_SOURCE : previous, tag, WORLD,
                  &receives[tag]);
}

static void send_backwards(int tags)
{
    for (int tag = tags - 1; tag >= 0; tag--)
        MPI_Isend(&out[tag], 1, MPI_INT, next, tag, WORLD, &sends[tag]);
}

static void finish_all(int tags)
{
    MPI_Waitall(tags, receives, MPI_STATUSES_IGNORE);
    MPI_Waitall(tags, sends, MPI_STATUSES_IGNORE);
    CHECK(is_ramp(in, tags, 0));
    MPI_Barrier(WORLD);
}

static void receives_first(void)
{
    post_all();
    MPI_Barrier(WORLD);
    send_backwards(count);
    finish_all(count);
}

static void messages_first(void)
{
    send_backwards(count);
    MPI_Probe(previous, 0, WORLD, MPI_STATUS_IGNORE);
    post_all();
    finish_all(count);
}

enum { PICKS = 12 };

/* The last few receives complete, one for each call. */
static void pick_or_send(int id)
{
    static atomic_int picked;
    for (int i = 0; i < PICKS; i++) {
        int tag = count - 1 - i, index = -1, done = false;
        if (id == 1) {
            while (picked < i)
                sched_yield();
            MPI_Barrier(WORLD);
            MPI_Send(&out[tag], 1, MPI_INT, next, tag, WORLD);
            continue;
        }
        if (i % 3 == 0)
            MPI_Waitany(count, receives, &index, MPI_STATUS_IGNORE);
        if (i % 3 == 1)
            MPI_Waitsome(count, receives, &done, &index, MPI_STATUSES_IGNORE);
        while (i % 3 == 2 && !done)
            MPI_Testany(count, receives, &index, &done, MPI_STATUS_IGNORE);
        CHECK(index == tag && in[tag] == tag);
        picked++;
    }
}

static void pick_then_cancel(void)
{
    post_all();
    run_threads(2, pick_or_send);
    for (int tag = count - PICKS - 1; tag >= 0; tag--) {
        MPI_Status status;
        MPI_Cancel(&receives[tag]);
        MPI_Wait(&receives[tag], &status);
        CHECK(was_cancelled(&status));
    }
}

int main(void)
{
    start_ring();
    count = !native ? MOST / 20 : full ? MOST : MOST / 2;
    ramp(out, count, 0);
    receives_first();
    messages_first();
    pick_then_cancel();
    return finish();
}
