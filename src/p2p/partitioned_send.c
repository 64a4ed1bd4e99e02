/* The sending side of partitioned.h.
 *
 * Partitions are in groups, each with one word: a bit for each that is ready, and CALLED. The
 * thread that sets CALLED calls the group's routine, which clears it and sends what is new. The
 * bits are read nowhere else, so the round cannot end while a thread has yet to make its call. Each
 * change of the word releases the partitions' bytes, and the routine's acquires them.
 *
 * The call is deferred, which lets neighbours gather. It is made at once when the group is full, or
 * when a thread has readied enough to be worth a message. */
#include "p2p/partitioned.h"

enum { GROUP_SIZE = 63, BYTES_WORTH_A_MESSAGE = 16 << 10 };

enum { FIRST_TAG = -16, TAGS = 1 << 29 };

constexpr uint64_t CALLED = UINT64_C(1) << GROUP_SIZE;

struct group {
    alignas(WEFT_CACHE_LINE) _Atomic uint64_t word;
    uint64_t all; /* the bits of its partitions */
    uint64_t sent;
    struct weft_routine routine;
    struct send *send;
    struct weft_run_place places[GROUP_SIZE]; /* by the first partition of each run */
};

struct send {
    struct weft_partitioned common;
    int unsent;
    struct group groups[];
};

static int group_count(int partitions)
{
    return partitions / GROUP_SIZE + (partitions % GROUP_SIZE > 0);
}

static uint64_t bits_from(unsigned first, unsigned count)
{
    return ((UINT64_C(1) << count) - 1) << first;
}

/* ---- The routines ---- */

static void transmit(struct weft_partitioned *self, struct weft_buffer buffer, int64_t tag)
{
    self->transfers += weft_send_start_for(&self->routine, self->context, &buffer, self->peer,
                                           (int)tag) != nullptr;
}

static void send_run(struct weft_partitioned *self, struct weft_run_place *place, int first,
                     int count)
{
    const struct weft_partitions *all = &self->partitions;
    *place = (struct weft_run_place){first * self->partition_bytes, count * self->partition_bytes};
    if (place->bytes == 0 || self->peer == MPI_PROC_NULL)
        return;
    void *base = weft_datatype_item(all->datatype, all->base, first * all->items);
    transmit(self, (struct weft_buffer){place, sizeof *place, nullptr}, self->terms.place_tag);
    transmit(self, weft_datatype_buffer(all->datatype, base, count * all->items),
             self->terms.place_tag - 1);
}

static void send_ready(struct weft_routine *routine, struct weft_request *)
{
    struct group *group = weft_container_of(routine, struct group, routine);
    struct send *send = group->send;
    uint64_t word = atomic_fetch_and_explicit(&group->word, ~CALLED, memory_order_acq_rel);
    for (uint64_t fresh; (fresh = word & group->all & ~group->sent);) {
        int first = __builtin_ctzll(fresh), count = __builtin_ctzll(~(fresh >> first));
        group->sent |= bits_from(first, count);
        send->unsent -= count;
        send_run(&send->common, &group->places[first],
                 (int)(group - send->groups) * GROUP_SIZE + first, count);
    }
    weft_partitioned_settle(&send->common, send->unsent == 0);
}

static void resume(struct weft_routine *routine, struct weft_request *done)
{
    struct send *send = weft_container_of(routine, struct send, common.routine);
    if (done) {
        weft_request_release(done);
        send->common.transfers--;
    } else {
        send->common.is_running = true;
        send->unsent = send->common.partitions.count;
    }
    weft_partitioned_settle(&send->common, send->unsent == 0);
}

/* ---- The program's threads ---- */

static int start(struct weft_operation *operation)
{
    struct send *send = (struct send *)weft_partitioned_of(operation);
    for (int index = 0; index < group_count(send->common.partitions.count); index++) {
        /* Relaxed: the program orders this before any partition is readied. */
        atomic_store_explicit(&send->groups[index].word, 0, memory_order_relaxed);
        send->groups[index].sent = 0;
    }
    return weft_partitioned_start(operation);
}

static int report(struct weft_operation *operation, MPI_Status *)
{
    const struct weft_request *signal = weft_partitioned_of(operation)->signal;
    return signal->outcome.fault ? weft_plain_fault(signal) : MPI_SUCCESS;
}

static const struct weft_operation_kind kind = {
    .test = weft_partitioned_test,
    .report = report,
    .free = weft_partitioned_free,
    .start = start,
    .stop = weft_partitioned_stop,
    .must_complete = true,
};

MPI_Request weft_partitioned_send_create(struct weft_partitions partitions, int destination,
                                         int tag, struct weft_comm *comm)
{
    int groups = group_count(partitions.count);
    struct send *send = weft_partitioned_create(sizeof *send + groups * sizeof(struct group), &kind,
                                                resume, partitions, destination, comm);
    for (int index = 0; index < groups; index++) {
        struct group *group = &send->groups[index];
        group->all = bits_from(0, (int)weft_min(GROUP_SIZE, partitions.count - index * GROUP_SIZE));
        group->routine = weft_routine_on(comm->context, send_ready);
        group->send = send;
    }
    struct weft_partitioned *self = &send->common;
    /* Relaxed: the number need only be unique. */
    unsigned serial = atomic_fetch_add_explicit(&comm->partitioned_sends, 1, memory_order_relaxed);
    self->terms = (struct weft_partitioned_terms){partitions.count * self->partition_bytes,
                                                  FIRST_TAG - 2 * (int64_t)(serial % TAGS)};
    /* The routine may be resumed as soon as the send has started. */
    self->transfers = 1;
    struct weft_buffer terms = {&self->terms, sizeof self->terms, nullptr};
    if (destination == MPI_PROC_NULL ||
        !weft_send_start_for(&self->routine, self->context, &terms, destination, tag))
        self->transfers = 0;
    return weft_operation_handle(&self->operation);
}

/* Returns the bits that were set already; if there are any, it changes nothing. */
WEFT_INLINE uint64_t mark(struct group *group, uint64_t bits, bool is_worth_a_message)
{
    uint64_t all = group->all;
    unsigned lane = group->routine.lane;
    uint64_t word = atomic_load_explicit(&group->word, memory_order_relaxed);
    do {
        if (word & bits)
            return word & bits;
    } while (!atomic_compare_exchange_weak_explicit(&group->word, &word, word | bits | CALLED,
                                                    memory_order_acq_rel, memory_order_relaxed));
    /* Unless this thread has the call to make, the group may be gone by now. */
    bool is_urgent = is_worth_a_message || ((word | bits) & all) == all;
    if (!(word & CALLED))
        (is_urgent ? weft_routine_call : weft_routine_defer)(&group->routine);
    else if (is_urgent)
        weft_routines_run(lane);
    return 0;
}

int weft_partitions_ready(MPI_Request handle, int low, int high)
{
    int code;
    struct weft_partitioned *self = weft_partitioned_check(handle, &kind, "send", low, high, &code);
    if (!self)
        return code;
    if (self->operation.inactive)
        return weft_error_in(self->comm->id, MPI_ERR_REQUEST, "request %p has not been started",
                             (void *)handle);
    uint64_t context_id = self->comm->id;
    unsigned lane = self->routine.lane;
    bool is_worth_a_message =
        (size_t)(high - low + 1) * self->partition_bytes >= BYTES_WORTH_A_MESSAGE;
    for (int count; low <= high; low += count) {
        int first = low % GROUP_SIZE;
        count = (int)weft_min(high - low + 1, GROUP_SIZE - first);
        uint64_t twice = mark(&((struct send *)self)->groups[low / GROUP_SIZE],
                              bits_from(first, count), is_worth_a_message);
        if (weft_unlikely(twice))
            return weft_error_in(context_id, MPI_ERR_ARG, "partition %d is ready already",
                                 low - first + __builtin_ctzll(twice));
    }
    /* What the peer sends meanwhile is cheapest now, and would otherwise bring the helper. */
    if (is_worth_a_message)
        weft_routines_poll(lane);
    return MPI_SUCCESS;
}
