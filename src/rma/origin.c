/* Each command is a routine, so all that follows is touched by one thread at a time, and commands
 * leave in the order of the calls that made them.
 *
 * A command that is not over at once joins its target's queue, and they leave that in order. So a
 * flush is a command that waits for its turn, and threads that go on issuing cannot starve it.
 *
 * Small accesses to a target that has others outstanding gather in a bundle. That leaves when it is
 * full, before any other command to the target, or at the next poll. */
#include "rma/origin.h"

#include "core/error.h"
#include "layout/encoding.h"
#include "progress/checksum.h"
#include "progress/routine.h"
#include "rma/bundle.h"
#include "rma/command.h"
#include "util/chain.h"
#include "util/fatal.h"

#include <inttypes.h>

/* With so many commands under way, an origin polls after each; and with these, it waits. */
enum { MANY_COMMANDS = 1 << 10, MOST_COMMANDS = 1 << 15 };

/* By its memory. */
enum { COMMANDS_OF_A_BUNDLE = 32 };

/* A flush that sends nothing. */
enum { PAUSE = WEFT_COMMAND_RETRY_LOCKS + 1 };

struct channel {
    struct weft_link *queue;
    struct order *gathering; /* a bundle that has not begun, or null */
    bool is_unconfirmed;     /* an access since the last verdict gets no answer */
    struct weft_rma_fault fault;
    bool is_active; /* if any of the above may be so */
    struct weft_link link;
};

struct weft_origin {
    struct weft_context *context;
    unsigned lane;
    bool may_bundle; /* not where an access can fail, since that must be told for each */
    uint32_t serial;
    _Atomic size_t queued; /* relaxed: other threads read it as a hint */
    struct weft_link *active;
    struct channel channels[];
};

struct order {
    struct weft_routine routine;
    struct weft_origin *origin;
    int rank;
    unsigned transfers; /* under way; of a flush of all targets, its parts */
    struct weft_link link;
    struct weft_request *signal; /* or null */
    struct order *whole;         /* that this is a part of, or null */

    struct weft_buffer outgoing, incoming;
    struct weft_layout *layout;
    void *encoded;
    struct weft_bundle *bundle;
    struct weft_reminder reminder; /* while that is gathering */
    struct weft_verdict verdict;
    struct weft_command command;
};

struct weft_origin *weft_origin_create(struct weft_win *win)
{
    struct weft_origin *origin =
        weft_allocate_lines(sizeof *origin + win->size * sizeof(struct channel));
    origin->context = win->comm->internal;
    origin->lane = weft_routine_on(origin->context, nullptr).lane;
    origin->may_bundle = !win->regions && !weft_checksums_are_on();
    return origin;
}

void weft_origin_destroy(struct weft_origin *origin)
{
    free(origin);
}

static bool is_access(const struct order *order)
{
    return order->command.action.kind <= WEFT_COMMAND_BUNDLE;
}

static size_t weight_of(const struct order *order)
{
    return order->command.action.kind == WEFT_COMMAND_BUNDLE ? COMMANDS_OF_A_BUNDLE : 1;
}

/* ---- The routines ---- */

static void resume(struct weft_routine *routine, struct weft_request *done);

static void init_order(struct order *order, struct weft_origin *origin, int rank, unsigned kind)
{
    memset(order, 0, offsetof(struct order, command.payload));
    order->routine = (struct weft_routine){resume, origin->lane};
    order->origin = origin;
    order->rank = rank;
    order->command.action.kind = (uint8_t)kind;
}

static void count_queued(struct weft_origin *origin, size_t change)
{
    atomic_store_explicit(&origin->queued,
                          atomic_load_explicit(&origin->queued, memory_order_relaxed) + change,
                          memory_order_relaxed);
}

static void review(struct weft_origin *origin, struct channel *channel)
{
    bool is_active =
        channel->queue || channel->gathering || channel->is_unconfirmed || channel->fault.kind;
    if (is_active != channel->is_active)
        (is_active ? weft_chain_append : weft_chain_remove)(&origin->active, &channel->link);
    channel->is_active = is_active;
}

/* Its transfers are over. A fault goes to its request if it has one, or else to the next flush. */
static void end_access(struct order *order, struct channel *channel)
{
    struct weft_rma_fault fault = order->verdict.fault;
    weft_layout_release(order->outgoing.layout);
    weft_layout_release(order->incoming.layout);
    free(order->encoded);
    if (order->bundle)
        weft_bundle_deliver(order->bundle);
    free(order->bundle);
    if (!order->signal) {
        weft_rma_fault_keep_first(&channel->fault, fault);
        return;
    }
    if (fault.kind) {
        order->signal->outcome.fault = (uint8_t)fault.kind;
        order->signal->outcome.source = order->rank;
        order->signal->offered = fault.bytes;
    }
    weft_request_complete(order->signal);
}

static void end_part(struct order *whole)
{
    if (--whole->transfers == 0)
        weft_request_complete(whole->signal);
}

/* A whole flush is its caller's, and may be gone once its signal is complete. */
static void end_flush(struct order *order, struct channel *channel)
{
    struct order *whole = order->whole;
    weft_rma_fault_keep_first(&order->verdict.fault, channel->fault);
    channel->fault.kind = WEFT_FAULT_NONE;
    if (!whole) {
        weft_request_complete(order->signal);
        return;
    }
    weft_rma_fault_keep_first(&whole->verdict.fault, order->verdict.fault);
    free(order);
    end_part(whole);
}

static void retire(struct weft_origin *origin, struct channel *channel)
{
    while (channel->queue) {
        struct order *oldest = weft_container_of(channel->queue, struct order, link);
        if (oldest->transfers > 0)
            break;
        weft_chain_remove(&channel->queue, &oldest->link);
        count_queued(origin, -weight_of(oldest));
        if (is_access(oldest))
            free(oldest);
        else
            end_flush(oldest, channel);
    }
    review(origin, channel);
}

static void set_outgoing(struct order *order, const struct weft_buffer *outgoing)
{
    struct weft_command *command = &order->command;
    command->outgoing_bytes = outgoing->bytes;
    order->outgoing = *outgoing;
    if (outgoing->bytes > sizeof command->payload)
        return;
    weft_buffer_pack(outgoing, 0, command->payload, outgoing->bytes);
    order->outgoing = (struct weft_buffer){command->payload, outgoing->bytes, nullptr};
    /* Apart, so that damage to them leaves a command that can be answered. */
    if (!weft_checksums_are_on())
        command->action.flags |= WEFT_COMMAND_HAS_PAYLOAD;
}

static void transmit(struct order *order, struct weft_buffer buffer, int tag)
{
    order->transfers += weft_send_start_for(&order->routine, order->origin->context, &buffer,
                                            order->rank, tag) != nullptr;
}

static void send_command(struct order *order, struct channel *channel)
{
    struct weft_command *command = &order->command;
    command->serial = order->origin->serial++;
    if (order->incoming.bytes > 0) {
        order->transfers++;
        weft_receive_start_for(&order->routine, order->origin->context, &order->incoming,
                               order->rank, weft_command_tag(command, WEFT_PART_ANSWER));
    }
    if (!is_access(order) || order->incoming.bytes == 0)
        channel->is_unconfirmed = is_access(order);

    struct weft_buffer layout = {};
    if (order->layout) {
        layout = weft_layout_encode(order->layout);
        order->encoded = layout.base;
        command->layout_bytes = layout.bytes;
        weft_layout_release(order->layout);
    }
    size_t payload = command->action.flags & WEFT_COMMAND_HAS_PAYLOAD ? order->outgoing.bytes : 0;
    transmit(order, (struct weft_buffer){command, WEFT_COMMAND_HEAD + payload, nullptr},
             WEFT_TAG_COMMAND);
    if (layout.bytes > 0)
        transmit(order, layout, weft_command_tag(command, WEFT_PART_LAYOUT));
    if (order->outgoing.bytes > payload)
        transmit(order, order->outgoing, weft_command_tag(command, WEFT_PART_OUTGOING));
}

static void launch(struct order *order, struct channel *channel)
{
    struct weft_origin *origin = order->origin;
    if (order->command.action.kind == WEFT_COMMAND_FLUSH && !channel->is_unconfirmed)
        order->command.action.kind = PAUSE;
    if (!is_access(order))
        order->incoming = (struct weft_buffer){&order->verdict, sizeof order->verdict, nullptr};
    if (order->command.action.kind != PAUSE)
        send_command(order, channel);
    if (is_access(order) && order->transfers == 0)
        end_access(order, channel);
    weft_chain_append(&channel->queue, &order->link);
    count_queued(origin, weight_of(order));
    retire(origin, channel);
}

static void send_bundle(struct channel *channel)
{
    struct order *order = channel->gathering;
    struct weft_bundle *bundle = order->bundle;
    channel->gathering = nullptr;
    weft_reminder_clear(&order->reminder);
    order->incoming = (struct weft_buffer){bundle->answer, bundle->answer_bytes, nullptr};
    order->command.bytes = bundle->answer_bytes;
    order->command.action.flags = bundle->answer_bytes > 0 ? WEFT_COMMAND_FETCHES : 0;
    set_outgoing(order, &(struct weft_buffer){bundle->accesses, bundle->access_bytes, nullptr});
    launch(order, channel);
}

static void remind(struct weft_routine *routine, struct weft_request *)
{
    struct order *order = weft_container_of(routine, struct order, reminder.routine);
    send_bundle(&order->origin->channels[order->rank]);
}

static void gather(struct weft_origin *origin, int rank, const struct weft_rma *access)
{
    struct channel *channel = &origin->channels[rank];
    if (channel->gathering) {
        if (weft_likely(weft_bundle_add(channel->gathering->bundle, access)))
            return;
        send_bundle(channel);
    }
    struct order *order = channel->gathering = weft_allocate(sizeof *order);
    init_order(order, origin, rank, WEFT_COMMAND_BUNDLE);
    order->bundle = weft_bundle_create();
    weft_bundle_add(order->bundle, access);
    order->reminder.routine = (struct weft_routine){remind, origin->lane};
    weft_reminder_set(&order->reminder);
}

static void begin(struct order *order)
{
    struct channel *channel = &order->origin->channels[order->rank];
    if (channel->gathering)
        send_bundle(channel);
    launch(order, channel);
}

static void begin_parts(struct order *whole)
{
    struct weft_origin *origin = whole->origin;
    whole->transfers = 1;
    weft_chain_for_each(link, origin->active) {
        struct order *part = weft_allocate(sizeof *part);
        int rank = (int)(weft_container_of(link, struct channel, link) - origin->channels);
        init_order(part, origin, rank, whole->command.action.kind);
        part->whole = whole;
        whole->transfers++;
        weft_signal_depend_on(whole->signal, origin->context, rank);
        begin(part);
    }
    end_part(whole);
}

/* The server answers a fetch that it refuses with no bytes. */
static void check_answer(struct order *order, const struct weft_request *answer)
{
    int kind = answer->outcome.fault                           ? answer->outcome.fault
               : answer->outcome.bytes < order->incoming.bytes ? WEFT_FAULT_REFUSED
                                                               : WEFT_FAULT_NONE;
    if (kind)
        order->verdict = (struct weft_verdict){
            .fault = {kind, order->rank, order->command.offset, order->incoming.bytes}};
}

static void resume(struct weft_routine *routine, struct weft_request *done)
{
    struct order *order = weft_container_of(routine, struct order, routine);
    if (!done) {
        (order->rank == WEFT_ALL_TARGETS ? begin_parts : begin)(order);
        return;
    }
    if (done->task.role == WEFT_ROLE_RECEIVE)
        check_answer(order, done);
    weft_request_release(done);
    if (--order->transfers > 0)
        return;
    struct channel *channel = &order->origin->channels[order->rank];
    if (is_access(order))
        end_access(order, channel);
    retire(order->origin, channel);
}

/* ---- The program's threads ---- */

static struct weft_request *add_signal(const struct weft_win *win, struct order *order)
{
    order->signal = weft_signal_create(win->comm->context);
    if (order->rank != WEFT_ALL_TARGETS)
        weft_signal_depend_on(order->signal, win->comm->internal, order->rank);
    return order->signal;
}

static int explain(struct weft_rma_fault fault)
{
    if (fault.kind == WEFT_FAULT_REFUSED)
        return weft_error(MPI_ERR_RMA_RANGE,
                          "the %" PRIu64 " bytes of an earlier access at %#" PRIx64 " are not all "
                          "in regions that rank %d has attached",
                          fault.bytes, fault.offset, fault.rank);
    return weft_error(WEFT_ERR_DAMAGED,
                      "an earlier access to %" PRIu64 " bytes at offset %" PRId64 " of rank %d's "
                      "window fails its checksum",
                      fault.bytes, fault.offset, fault.rank);
}

/* `is_granted` may be null. */
static int run(struct weft_win *win, int rank, unsigned kind, unsigned flags, bool *is_granted)
{
    struct order order;
    init_order(&order, win->origin, rank, kind);
    order.command.action.flags = (uint8_t)flags;
    struct weft_request *signal = add_signal(win, &order);
    weft_routine_call(&order.routine);
    if (!weft_request_done(signal))
        weft_request_wait(signal);
    bool has_failed = signal->outcome.fault;
    weft_request_release(signal);
    if (has_failed)
        return weft_error_check_network(win->comm->id);
    if (is_granted)
        *is_granted = order.verdict.is_granted;
    return order.verdict.fault.kind ? explain(order.verdict.fault) : MPI_SUCCESS;
}

int weft_origin_flush(struct weft_win *win, int rank, enum weft_completion completion)
{
    return run(win, rank, completion == WEFT_AT_TARGET ? WEFT_COMMAND_FLUSH : PAUSE, 0, nullptr);
}

int weft_origin_try_lock(struct weft_win *win, int rank, bool is_exclusive, bool insists,
                         bool *is_granted)
{
    return run(win, rank, WEFT_COMMAND_LOCK,
               (is_exclusive ? WEFT_COMMAND_EXCLUSIVE : 0) | (insists ? WEFT_COMMAND_INSISTS : 0),
               is_granted);
}

int weft_origin_unlock(struct weft_win *win, int rank, bool is_exclusive)
{
    return run(win, rank, WEFT_COMMAND_UNLOCK, is_exclusive ? WEFT_COMMAND_EXCLUSIVE : 0, nullptr);
}

int weft_origin_retry_locks(struct weft_win *win, int rank)
{
    return run(win, rank, WEFT_COMMAND_RETRY_LOCKS, 0, nullptr);
}

static void describe(struct order *order, const struct weft_rma *access)
{
    struct weft_command *command = &order->command;
    command->offset = (intptr_t)access->target.base;
    command->bytes = access->target.bytes;
    command->action = weft_action_of(access);
    order->layout = access->target.layout;
    order->incoming = access->incoming;
    set_outgoing(order, &access->outgoing);
    weft_layout_retain(order->layout);
    weft_layout_retain(order->incoming.layout);
    weft_layout_retain(order->outgoing.layout);
}

static bool try_to_gather(struct weft_origin *origin, int rank, const struct weft_rma *access)
{
    if (!origin->may_bundle || !weft_bundle_suits(access) || !weft_routines_enter(origin->lane))
        return false;
    bool follows_others = origin->channels[rank].is_active;
    if (follows_others)
        gather(origin, rank, access);
    weft_routines_leave(origin->lane);
    return follows_others;
}

int weft_origin_send(struct weft_win *win, int rank, const struct weft_rma *access,
                     struct weft_request **signal)
{
    size_t queued = atomic_load_explicit(&win->origin->queued, memory_order_relaxed);
    if (weft_unlikely(queued >= MOST_COMMANDS)) {
        int code = weft_origin_flush(win, WEFT_ALL_TARGETS, WEFT_AT_ORIGIN);
        if (code)
            return code;
    }
    if (signal || !try_to_gather(win->origin, rank, access)) {
        struct order *order = weft_allocate(sizeof *order);
        init_order(order, win->origin, rank, access->kind);
        describe(order, access);
        if (signal)
            *signal = add_signal(win, order);
        weft_routine_call(&order->routine);
    }
    if (weft_unlikely(queued >= MANY_COMMANDS))
        weft_routines_poll(win->origin->lane);
    return MPI_SUCCESS;
}
