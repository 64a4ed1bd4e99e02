/* ranks: 2 */
/* guest: no */
/* Damage on each path through shared memory. Ranks stay outside MPI so as to force the path. */
#include "damage.h"

#include <sys/uio.h>

enum { SMALL = 2000, LARGE = 1 << 20 };

static MPI_Request request = MPI_REQUEST_NULL;

static void start_send(const struct payload *out, bool synchronous)
{
    fill(out);
    (synchronous ? MPI_Issend : MPI_Isend)(ARGUMENTS(*out), receiver, TAG, WORLD, &request);
}

static void end_trial(struct payload *payload, bool damaged)
{
    if (receives)
        wait_and_judge(&request, payload, damaged);
    else
        must_succeed(&request);
    free_payload(payload);
}

/* The receive is there first, so the message goes straight from the link to its buffer. */
static void whole_in_link(bool synchronous, bool damaged)
{
    struct payload payload = new_payload(SMALL, false);
    begin_trial(SMALL / 2);
    if (receives)
        MPI_Irecv(ARGUMENTS(payload), sender, TAG, WORLD, &request);
    meet();
    if (sends)
        start_send(&payload, synchronous);
    meet();
    CHECK(!(receives && damaged) || flip_marks(nullptr) == 1);
    end_trial(&payload, damaged);
}

/* A thread that has just tested is not expected to wait, so it asks for a single copy if it can. */
static void match_offer(const struct payload *payload)
{
    if (sends) {
        start_send(payload, false);
        return;
    }
    int found;
    MPI_Probe(sender, TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Iprobe(sender, TAG + 1, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Irecv(ARGUMENTS(*payload), sender, TAG, WORLD, &request);
}

/* A receiver with gaps gets fragments. It does not read the first before it has found it. */
static void fragment_in_link(bool damaged)
{
    struct payload payload = new_payload(LARGE, receives);
    begin_trial(100);
    match_offer(&payload);
    while (receives && damaged && flip_marks(nullptr) == 0)
        sched_yield();
    end_trial(&payload, damaged);
}

static void copied_by_receiver(bool damaged)
{
    struct payload payload = new_payload(LARGE, false);
    begin_trial(0);
    match_offer(&payload);
    if (sends && damaged)
        flip_bit(&payload, LARGE - 1);
    meet();
    if (sends)
        meet();
    end_trial(&payload, damaged);
    if (receives)
        meet();
}

/* The bit flips after it has landed. */
static void copied_by_sender(bool damaged)
{
    struct payload payload = new_payload(LARGE, false);
    begin_trial(0);
    match_offer(&payload);
    if (sends)
        must_succeed(&request);
    meet();
    if (receives && damaged)
        flip_bit(&payload, LARGE / 2);
    end_trial(&payload, damaged);
}

static bool single_copy_works(void)
{
    struct {
        pid_t process;
        struct iovec place;
    } own = {getpid(), {&rank, sizeof rank}}, other;
    MPI_Sendrecv(&own, sizeof own, MPI_BYTE, !rank, 0, &other, sizeof other, MPI_BYTE, !rank, 0,
                 WORLD, MPI_STATUS_IGNORE);
    int seen;
    struct iovec here = {&seen, sizeof seen};
    int works = process_vm_readv(other.process, &here, 1, &other.place, 1, 0) > 0;
    MPI_Allreduce(MPI_IN_PLACE, &works, 1, MPI_INT, MPI_LAND, WORLD);
    return works;
}

int main(void)
{
    setenv("WEFT_SINGLE_COPY", "auto", true);
    start_checking(true);
    bool can_copy = single_copy_works();
    for (int damaged = 1; damaged >= 0; damaged--) {
        whole_in_link(false, damaged);
        whole_in_link(true, damaged);
        fragment_in_link(damaged);
        if (can_copy) {
            copied_by_receiver(damaged);
            copied_by_sender(damaged);
        }
    }
    if (!can_copy && sends)
        puts("the system forbids the single copy, so only the other paths were tried");
    return finish();
}
