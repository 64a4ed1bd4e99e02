/* The receiving side of partitioned.h. Only the routine writes a partition's count of missing
 * bytes. It releases what has landed to the threads that ask whether the partition has arrived. */
#include "p2p/partitioned.h"

#include "util/fatal.h"

struct receive {
    struct weft_partitioned common;
    int tag;
    size_t bytes;
    bool is_matched;
    bool is_astray;  /* its terms or a place were damaged, so no round can succeed */
    bool is_damaged; /* in this round */

    struct weft_request *next_place;
    struct weft_run_place place;
    size_t announced;

    _Atomic size_t missing[];
};

struct run {
    struct weft_routine routine;
    struct receive *receive;
    struct weft_run_place place;
    bool is_staged;
    char staged[];
};

static struct weft_buffer items_from(const struct weft_partitions *all, MPI_Count first,
                                     MPI_Count count)
{
    return weft_datatype_buffer(all->datatype, weft_datatype_item(all->datatype, all->base, first),
                                count);
}

/* ---- The routines ---- */

static struct weft_request *expect(struct weft_partitioned *self, struct weft_routine *routine,
                                   struct weft_buffer buffer, int64_t tag)
{
    self->transfers++;
    return weft_receive_start_for(routine, self->context, &buffer, self->peer, (int)tag);
}

static void advance(struct receive *receive)
{
    struct weft_partitioned *self = &receive->common;
    /* The terms are still being written. */
    if (!receive->is_matched)
        return;
    bool has_all = receive->is_astray || receive->announced >= self->terms.bytes;
    if (self->is_running && !has_all && !receive->next_place)
        receive->next_place =
            expect(self, &self->routine,
                   (struct weft_buffer){&receive->place, sizeof receive->place, nullptr},
                   self->terms.place_tag);
    /* Nothing more will come, whatever is missing. */
    bool has_failed = receive->is_astray || self->terms.bytes != receive->bytes;
    for (int index = 0; has_failed && has_all && self->is_running && self->transfers == 0 &&
                        index < self->partitions.count;
         index++)
        atomic_store_explicit(&receive->missing[index], 0, memory_order_release);
    weft_partitioned_settle(self, has_all);
}

static void count_landed(struct receive *receive, struct weft_run_place place)
{
    if (place.bytes == 0)
        return;
    size_t each = receive->common.partition_bytes, room = each - place.offset % each;
    _Atomic size_t *missing = &receive->missing[place.offset / each];
    for (size_t rest = place.bytes, bytes; rest > 0; rest -= bytes, room = each, missing++) {
        bytes = weft_min(rest, room);
        atomic_store_explicit(missing, atomic_load_explicit(missing, memory_order_relaxed) - bytes,
                              memory_order_release);
    }
}

static void land(struct weft_routine *routine, struct weft_request *done)
{
    struct run *run = weft_container_of(routine, struct run, routine);
    struct receive *receive = run->receive;
    const struct weft_partitions *all = &receive->common.partitions;
    if (run->is_staged) {
        struct weft_buffer whole = items_from(all, 0, all->count * all->items);
        weft_buffer_unpack(&whole, run->place.offset, run->staged, run->place.bytes);
    }
    receive->is_damaged |= done->outcome.fault == WEFT_FAULT_DAMAGED;
    count_landed(receive, run->place);
    weft_request_release(done);
    free(run);
    receive->common.transfers--;
    advance(receive);
}

/* What lies beyond the buffer is dropped. */
static void expect_run(struct receive *receive, struct weft_run_place place)
{
    struct weft_partitioned *self = &receive->common;
    receive->announced += place.bytes;
    place.offset = weft_min(place.offset, receive->bytes);
    place.bytes = weft_min(place.bytes, receive->bytes - place.offset);
    size_t item = weft_max((size_t)self->partitions.datatype->size, 1);
    bool is_staged = place.offset % item != 0 || place.bytes % item != 0;
    struct run *run = weft_allocate(sizeof *run + (is_staged ? place.bytes : 0));
    *run = (struct run){weft_routine_on(self->context, land), receive, place, is_staged};
    expect(self, &run->routine,
           is_staged ? (struct weft_buffer){run->staged, place.bytes, nullptr}
                     : items_from(&self->partitions, (MPI_Count)(place.offset / item),
                                  (MPI_Count)(place.bytes / item)),
           self->terms.place_tag - 1);
}

static void resume(struct weft_routine *routine, struct weft_request *done)
{
    struct receive *receive = weft_container_of(routine, struct receive, common.routine);
    if (done) {
        receive->is_astray |= done->outcome.fault != WEFT_FAULT_NONE;
        if (receive->is_matched && !receive->is_astray)
            expect_run(receive, receive->place);
        receive->is_matched = true;
        receive->next_place = nullptr;
        receive->common.transfers--;
        weft_request_release(done);
    } else {
        receive->common.is_running = true;
        receive->announced = 0;
        receive->is_damaged = false;
    }
    advance(receive);
}

/* ---- The program's threads ---- */

static struct receive *receive_of(struct weft_operation *operation)
{
    return (struct receive *)weft_partitioned_of(operation);
}

static int start(struct weft_operation *operation)
{
    struct receive *receive = receive_of(operation);
    size_t bytes = receive->bytes ? receive->common.partition_bytes : 0;
    /* Relaxed: the call publishes them. */
    for (int index = 0; index < receive->common.partitions.count; index++)
        atomic_store_explicit(&receive->missing[index], bytes, memory_order_relaxed);
    return weft_partitioned_start(operation);
}

static int report(struct weft_operation *operation, MPI_Status *status)
{
    const struct receive *receive = receive_of(operation);
    const struct weft_partitioned *self = &receive->common;
    if (self->signal->outcome.fault)
        return weft_plain_fault(self->signal);
    weft_status_fill(status, &(struct weft_outcome){
                                 .source = self->peer,
                                 .tag = self->peer == MPI_PROC_NULL ? MPI_ANY_TAG : receive->tag,
                                 .bytes = weft_min(self->terms.bytes, receive->bytes)});
    if (receive->is_astray || receive->is_damaged)
        return weft_error_in(self->comm->id, WEFT_ERR_DAMAGED,
                             "a part of the partitioned message of %zu bytes from rank %d with tag "
                             "%d fails its checksum",
                             receive->bytes, self->peer, receive->tag);
    if (self->terms.bytes != receive->bytes)
        return weft_error_in(self->comm->id,
                             self->terms.bytes > receive->bytes ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
                             "the partitions from rank %d with tag %d have %zu bytes, but the "
                             "receive's have %zu",
                             self->peer, receive->tag, (size_t)self->terms.bytes, receive->bytes);
    return MPI_SUCCESS;
}

static const struct weft_operation_kind kind = {
    .test = weft_partitioned_test,
    .report = report,
    .free = weft_partitioned_free,
    .start = start,
    .stop = weft_partitioned_stop,
    .must_complete = true,
};

MPI_Request weft_partitioned_receive_create(struct weft_partitions partitions, int source, int tag,
                                            struct weft_comm *comm)
{
    struct receive *receive =
        weft_partitioned_create(sizeof *receive + partitions.count * sizeof *receive->missing,
                                &kind, resume, partitions, source, comm);
    struct weft_partitioned *self = &receive->common;
    receive->tag = tag;
    receive->is_matched = source == MPI_PROC_NULL;
    if (source != MPI_PROC_NULL) {
        receive->bytes = partitions.count * self->partition_bytes;
        expect(self, &self->routine,
               (struct weft_buffer){&self->terms, sizeof self->terms, nullptr}, tag);
    }
    return weft_operation_handle(&self->operation);
}

int weft_partition_arrived(MPI_Request handle, int partition, int *flag)
{
    *flag = true;
    if (handle == MPI_REQUEST_NULL)
        return MPI_SUCCESS;
    int code;
    struct weft_partitioned *self =
        weft_partitioned_check(handle, &kind, "receive", partition, partition, &code);
    if (!self)
        return code;
    _Atomic size_t *missing = &((struct receive *)self)->missing[partition];
    if (atomic_load_explicit(missing, memory_order_acquire) == 0)
        return MPI_SUCCESS;
    weft_routines_poll(self->routine.lane);
    *flag = atomic_load_explicit(missing, memory_order_acquire) == 0;
    return *flag ? MPI_SUCCESS : weft_error_check_network(self->comm->id);
}
