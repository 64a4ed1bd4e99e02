/* The server and its jobs are routines, so all that follows is touched by one thread at a time.
 *
 * A few receives always stand ready for commands, and are read in the order they were posted. A
 * command becomes a job in its origin's queue. Puts and gets move their bytes at once, and overlap;
 * everything else waits until it is the oldest, which keeps updates in order. */
#include "rma/server.h"

#include "launch/peer_order.h"
#include "layout/encoding.h"
#include "progress/routine.h"
#include "rma/bundle.h"
#include "rma/command.h"
#include "rma/regions.h"
#include "util/chain.h"
#include "util/fatal.h"

enum { STANDING_RECEIVES = 16 };

struct client {
    struct weft_link *jobs;
    struct weft_rma_fault fault;
    struct weft_link link; /* while its oldest job is parked */
    int64_t parked_from;
};

struct weft_server {
    struct weft_routine routine, stopper;
    struct weft_win *win;
    size_t unfinished; /* standing receives, and jobs */
    bool is_stopping;
    struct weft_request *signal; /* that it has stopped */
    struct weft_link *parked;    /* clients that wait for the lock, the first to come first */
    bool may_unpark;
    unsigned oldest;
    struct post {
        struct weft_request *receive;
        struct weft_command command;
    } posts[STANDING_RECEIVES];
    struct client clients[];
};

enum stage { AWAITS_LAYOUT, AWAITS_TURN, AWAITS_OPERAND, AWAITS_END };

struct job {
    struct weft_routine routine;
    struct weft_server *server;
    int rank; /* of its origin */
    enum stage stage;
    bool is_busy; /* with a transfer, or parked */
    enum weft_fault fault;
    struct weft_link link;
    struct weft_buffer target;
    void *received, *result;
    struct weft_verdict verdict;
    struct weft_command command;
};

/* ---- One job ---- */

static struct weft_win_target *own_part(const struct weft_server *server)
{
    return &server->win->targets[server->win->rank];
}

static void expect(struct job *job, struct weft_buffer buffer, enum weft_command_part part)
{
    job->is_busy = true;
    weft_receive_start_for(&job->routine, job->server->win->comm->internal, &buffer, job->rank,
                           weft_command_tag(&job->command, part));
}

/* After a fault, the answer has no bytes. */
static void answer(struct job *job, struct weft_buffer buffer)
{
    job->is_busy =
        (job->fault == WEFT_FAULT_DAMAGED ? weft_send_start_damaged_for : weft_send_start_for)(
            &job->routine, job->server->win->comm->internal,
            job->fault ? &(struct weft_buffer){} : &buffer, job->rank,
            weft_command_tag(&job->command, WEFT_PART_ANSWER));
}

static struct weft_buffer outgoing_of(struct job *job)
{
    bool came_along = job->command.action.flags & WEFT_COMMAND_HAS_PAYLOAD;
    return (struct weft_buffer){came_along ? job->command.payload : job->received,
                                job->command.outgoing_bytes, nullptr};
}

/* Once its layout is known. */
static void begin_access(struct job *job)
{
    const struct weft_command *command = &job->command;
    struct weft_regions *regions = job->server->win->regions;
    job->target.base = weft_displace(own_part(job->server)->base, command->offset);
    job->target.bytes = command->bytes;
    if (!job->fault && regions && !weft_regions_cover(regions, &job->target))
        job->fault = WEFT_FAULT_REFUSED;
    job->stage = command->action.kind == WEFT_RMA_UPDATE ? AWAITS_TURN : AWAITS_END;
    if (command->action.kind == WEFT_RMA_GET)
        answer(job, job->target);
    if (command->action.kind != WEFT_RMA_PUT)
        return;
    struct weft_buffer outgoing = outgoing_of(job);
    if (!(command->action.flags & WEFT_COMMAND_HAS_PAYLOAD))
        expect(job, job->fault ? (struct weft_buffer){} : job->target, WEFT_PART_OUTGOING);
    else if (!job->fault)
        weft_rma_copy(&job->target, &outgoing);
}

/* Or a bundle, which has no faults. */
static void update(struct job *job)
{
    struct weft_win_target *own = own_part(job->server);
    struct weft_rma access = weft_action_access(job->command.action);
    access.target = job->target;
    access.outgoing = outgoing_of(job);
    if (access.fetches && !job->fault) {
        job->result = weft_allocate(job->command.bytes);
        access.incoming = (struct weft_buffer){job->result, job->command.bytes, nullptr};
    }
    if (job->command.action.kind == WEFT_COMMAND_BUNDLE)
        weft_bundle_perform(access.outgoing, job->result, own->base, own->locks);
    else if (!job->fault)
        weft_rma_perform(&access, own->locks);
    if (access.fetches)
        answer(job, access.incoming);
}

static void give_verdict(struct job *job, struct client *client, bool is_granted)
{
    job->verdict = (struct weft_verdict){client->fault, is_granted};
    client->fault.kind = WEFT_FAULT_NONE;
    answer(job, (struct weft_buffer){&job->verdict, sizeof job->verdict, nullptr});
}

/* Returns false if the job must stay parked. */
static bool try_lock(struct job *job, struct client *client, bool has_waited)
{
    unsigned flags = job->command.action.flags;
    struct weft_lock_attempt attempt = {flags & WEFT_COMMAND_EXCLUSIVE,
                                        has_waited || flags & WEFT_COMMAND_INSISTS, true};
    enum weft_lock_result result = weft_locks_try(own_part(job->server)->locks, attempt);
    if (result != WEFT_LOCK_HELD)
        give_verdict(job, client, result == WEFT_LOCK_TAKEN);
    return result != WEFT_LOCK_HELD;
}

static void synchronize(struct job *job, struct client *client)
{
    struct weft_server *server = job->server;
    unsigned kind = job->command.action.kind;
    if (kind != WEFT_COMMAND_LOCK) {
        server->may_unpark |=
            kind == WEFT_COMMAND_RETRY_LOCKS ||
            (kind == WEFT_COMMAND_UNLOCK &&
             weft_locks_give_back(own_part(server)->locks,
                                  job->command.action.flags & WEFT_COMMAND_EXCLUSIVE));
        give_verdict(job, client, false);
    } else if (!try_lock(job, client, false)) {
        job->is_busy = true;
        client->parked_from = weft_nanoseconds();
        weft_chain_append(&server->parked, &client->link);
    }
}

/* Takes the oldest job of its origin one stage further. */
static void take_turn(struct job *job, struct client *client)
{
    bool is_update = job->command.action.kind <= WEFT_COMMAND_BUNDLE;
    if (is_update && job->stage == AWAITS_TURN &&
        !(job->command.action.flags & WEFT_COMMAND_HAS_PAYLOAD) && outgoing_of(job).bytes > 0) {
        job->stage = AWAITS_OPERAND;
        job->received = job->fault ? nullptr : weft_allocate(outgoing_of(job).bytes);
        expect(job, job->fault ? (struct weft_buffer){} : outgoing_of(job), WEFT_PART_OUTGOING);
        return;
    }
    job->stage = AWAITS_END;
    if (is_update)
        update(job);
    else
        synchronize(job, client);
}

static void end_job(struct job *job, struct client *client)
{
    const struct weft_command *command = &job->command;
    if (job->fault && !(command->action.flags & WEFT_COMMAND_FETCHES))
        weft_rma_fault_keep_first(
            &client->fault, (struct weft_rma_fault){(int32_t)job->fault, job->server->win->rank,
                                                    command->offset, command->bytes});
    weft_chain_remove(&client->jobs, &job->link);
    job->server->unfinished--;
    if (job->target.layout)
        weft_layout_destroy(job->target.layout);
    free(job->received);
    free(job->result);
    free(job);
}

static void advance(struct client *client)
{
    while (client->jobs) {
        struct job *job = weft_container_of(client->jobs, struct job, link);
        if (job->is_busy)
            return;
        (job->stage == AWAITS_END ? end_job : take_turn)(job, client);
    }
}

static void unpark(struct weft_server *server)
{
    int64_t now = weft_nanoseconds();
    server->may_unpark = false;
    struct weft_link *parked = server->parked;
    server->parked = nullptr;
    weft_chain_for_each(link, parked) {
        struct client *client = weft_container_of(link, struct client, link);
        if (try_lock(weft_container_of(client->jobs, struct job, link), client,
                     now - client->parked_from > WEFT_LOCK_PATIENCE))
            advance(client);
        else
            weft_chain_append(&server->parked, link);
    }
}

/* ---- The routines ---- */

/* The program's threads are ordered with these by way of the origin's process. */
static void enter(struct weft_server *server)
{
    weft_tsan_acquire_from_peers(server->win);
    weft_tsan_begin_copy();
}

static void leave(struct weft_server *server)
{
    while (server->may_unpark)
        unpark(server);
    weft_tsan_end_copy();
    weft_tsan_release_to_peers(server->win);
    if (server->unfinished == 0)
        weft_request_complete(server->signal);
}

static void resume_job(struct weft_routine *routine, struct weft_request *done)
{
    struct job *job = weft_container_of(routine, struct job, routine);
    struct weft_server *server = job->server;
    enter(server);
    job->is_busy = false;
    if (!job->fault && done->outcome.fault == WEFT_FAULT_DAMAGED)
        job->fault = WEFT_FAULT_DAMAGED;
    weft_request_release(done);
    if (job->stage == AWAITS_LAYOUT) {
        job->target.layout = job->fault ? nullptr : weft_layout_decode(job->received);
        free(job->received);
        job->received = nullptr;
        begin_access(job);
    }
    advance(&server->clients[job->rank]);
    leave(server);
}

static void admit(struct weft_server *server, const struct weft_command *command,
                  const struct weft_outcome *outcome)
{
    if (outcome->fault)
        weft_fatal("rank %d got a one-sided command from rank %d of a window that fails its "
                   "checksum, and cannot tell what to answer",
                   weft_job.rank, outcome->source);
    struct job *job = weft_allocate(sizeof *job);
    memset(job, 0, offsetof(struct job, verdict));
    job->routine = (struct weft_routine){resume_job, server->routine.lane};
    job->server = server;
    job->rank = outcome->source;
    memcpy(&job->command, command, outcome->bytes);
    struct client *client = &server->clients[job->rank];
    weft_chain_append(&client->jobs, &job->link);
    server->unfinished++;

    if (command->layout_bytes > 0) {
        job->received = weft_allocate(command->layout_bytes);
        expect(job, (struct weft_buffer){job->received, command->layout_bytes, nullptr},
               WEFT_PART_LAYOUT);
    } else if (command->action.kind <= WEFT_RMA_UPDATE) {
        begin_access(job);
    } else {
        job->stage = AWAITS_TURN;
    }
    advance(client);
}

static void stand(struct weft_server *server, struct post *post)
{
    struct weft_buffer buffer = {&post->command, sizeof post->command, nullptr};
    post->receive = weft_receive_start_for(&server->routine, server->win->comm->internal, &buffer,
                                           WEFT_ANY_SOURCE, WEFT_TAG_COMMAND);
}

static void resume(struct weft_routine *routine, struct weft_request *done)
{
    struct weft_server *server = weft_container_of(routine, struct weft_server, routine);
    enter(server);
    for (unsigned index = 0; !done && index < STANDING_RECEIVES; index++)
        stand(server, &server->posts[index]);
    for (struct post *post;
         (post = &server->posts[server->oldest])->receive && weft_request_done(post->receive);) {
        struct weft_outcome outcome = post->receive->outcome;
        weft_request_release(post->receive);
        post->receive = nullptr;
        server->oldest = (server->oldest + 1) % STANDING_RECEIVES;
        if (server->is_stopping) {
            server->unfinished--;
        } else {
            admit(server, &post->command, &outcome);
            stand(server, post);
        }
    }
    leave(server);
}

static void stop(struct weft_routine *routine, struct weft_request *)
{
    struct weft_server *server = weft_container_of(routine, struct weft_server, stopper);
    server->is_stopping = true;
    for (unsigned index = 0; index < STANDING_RECEIVES; index++)
        weft_request_cancel(server->posts[index].receive);
}

/* ---- The program's threads ---- */

struct weft_server *weft_server_start(struct weft_win *win)
{
    struct weft_server *server =
        weft_allocate_lines(sizeof *server + win->size * sizeof(struct client));
    server->routine = weft_routine_on(win->comm->internal, resume);
    server->stopper = weft_routine_on(win->comm->internal, stop);
    server->win = win;
    server->unfinished = STANDING_RECEIVES;
    weft_routine_call(&server->routine);
    return server;
}

bool weft_server_stop(struct weft_server *server)
{
    struct weft_request *signal = server->signal = weft_signal_create(server->win->comm->context);
    weft_routine_call(&server->stopper);
    weft_request_wait(signal);
    bool has_stopped = !signal->outcome.fault;
    weft_request_release(signal);
    if (has_stopped)
        free(server);
    return has_stopped;
}
