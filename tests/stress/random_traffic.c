/* ranks: 1 2 3 */
/* also with: WEFT_SPREAD=always; WEFT_SPREAD=always WEFT_CLOCK=counter; WEFT_SINGLE_COPY=off; WEFT_CHECKSUM=1 */
/* Random traffic, in which every match is judged by the model in order_model.h.
 *
 *     random_traffic [SEED [SECONDS]]
 *
 * A round runs several streams at once, each on tags of its own or a communicator of its own. On
 * every rank a stream has a few strands of sends and one sequence of receives, probes and cancels,
 * each run by a relay of threads. The seed fixes every send, so a receiver knows what is due. It
 * does not fix the timing, so a failure may take several runs to come back. A SEED of 0 stands for
 * a fresh one. A run of a minute or more is a soak, which also demands that memory stays flat. */
#include "check.h"
#include "order_model.h"
#include "relay.h"

#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { LANES = 53 };
enum { MOST_RANKS = 8, COMMS = 2, MOST_SHARERS = 3, MOST_STRANDS = 2, MOST_TAGS = 8 };
enum { MOST_SENDS = 3000, MOST_PENDING = 200, SMALL = 40, MEDIUM = 3000, LARGE = 40000 };
enum { PAYLOAD = MOST_RANKS * MOST_STRANDS * MOST_SENDS + LARGE, STALL_SECONDS = 120 };

/* A message is the part of this ramp that starts at its identity. */
static int payload[PAYLOAD];

/* How to run this again, for any failure to print. */
static char provenance[100];

/* ---- The plan, which all ranks draw alike ---- */

struct plan {
    MPI_Comm comm;
    uint64_t seed;
    int first_tag, tag_step, tags;
    int strands; /* of each rank; they share out the tags */
    int sends;   /* of each strand */
    int longest;
    int most_pending;
    bool senders_block; /* if not, receivers may: both at once could deadlock */
    bool any_source;
    int any_tag_odds;  /* one receive in so many, or 0 for none */
    int any_tag_after; /* so many messages received */
};

static int tag_at(const struct plan *plan, int index)
{
    return plan->first_tag + index * plan->tag_step;
}

static struct plan draw_plan(uint64_t *random, MPI_Comm comm, int sharer, int tag_step)
{
    static const int sends[] = {10, 100, 400, MOST_SENDS}, pending[] = {1, 8, MOST_PENDING};
    struct plan plan = {
        .comm = comm, .first_tag = sharer * MOST_TAGS * tag_step, .tag_step = tag_step};
    plan.seed = draw(random);
    plan.strands = 1 + below(random, MOST_STRANDS);
    plan.tags = plan.strands * (1 + below(random, MOST_TAGS / plan.strands));
    plan.sends = 1 + below(random, sends[below(random, 4)]);
    plan.longest = one_in(random, 2) ? SMALL : LARGE;
    plan.most_pending = pending[below(random, 3)];
    plan.senders_block = one_in(random, 4);
    plan.any_source = one_in(random, 2);
    return plan;
}

struct script {
    const struct plan *plan;
    uint64_t random;
    int source, strand, position;
};

static struct script open_script(const struct plan *plan, int source, int strand)
{
    uint64_t mixer = plan->seed + (uint64_t)(source * MOST_STRANDS + strand);
    return (struct script){plan, draw(&mixer), source, strand, 0};
}

static struct message next_message(struct script *script, int *destination)
{
    const struct plan *plan = script->plan;
    uint64_t *random = &script->random;
    int limit = one_in(random, 16) ? MEDIUM : SMALL;
    if (plan->longest == SMALL || one_in(random, 50))
        limit = plan->longest;
    struct message message = {.source = script->source};
    message.length = below(random, limit + 1);
    message.tag =
        tag_at(plan, script->strand + plan->strands * below(random, plan->tags / plan->strands));
    message.identity =
        (script->source * MOST_STRANDS + script->strand) * MOST_SENDS + script->position++;
    *destination = below(random, size);
    return message;
}

/* ---- Sending ---- */

struct sender {
    struct relay relay;
    struct script script;
    uint64_t random;
    MPI_Request requests[MOST_SENDS];
};

static bool send_step(void *state)
{
    struct sender *sender = state;
    const struct plan *plan = sender->script.plan;
    if (sender->script.position == plan->sends) {
        MPI_Waitall(plan->sends, sender->requests, MPI_STATUSES_IGNORE);
        return false;
    }
    MPI_Request *request = &sender->requests[sender->script.position];
    int to;
    struct message message = next_message(&sender->script, &to);
    const int *data = &payload[message.identity];
    int choice = below(&sender->random, 40);
    *request = MPI_REQUEST_NULL;
    if (choice == 0)
        MPI_Issend(data, message.length, MPI_INT, to, message.tag, plan->comm, request);
    else if (choice == 1)
        MPI_Bsend(data, message.length, MPI_INT, to, message.tag, plan->comm);
    else if (choice < 20 && plan->senders_block)
        MPI_Send(data, message.length, MPI_INT, to, message.tag, plan->comm);
    else
        MPI_Isend(data, message.length, MPI_INT, to, message.tag, plan->comm, request);
    if (*request != MPI_REQUEST_NULL && one_in(&sender->random, 30))
        MPI_Request_free(request);
    return true;
}

/* ---- Receiving ---- */

struct receiver {
    struct relay relay;
    const struct plan *plan;
    uint64_t random;
    long time;

    struct strand strands[MOST_RANKS * MOST_STRANDS];
    struct history history;
    int posting_room;
    int due[MOST_RANKS][MOST_TAGS]; /* messages not yet seen to be received */
    int total, received;

    int pending;
    MPI_Request requests[MOST_PENDING];
    struct slot {
        int posting;
        int *buffer;
        long cancel_time;
    } slots[MOST_PENDING];
};

[[noreturn]] static void fail(const struct receiver *receiver, int index, const char *violation)
{
    fprintf(stderr, "WRONG on rank %d: posting %d: %s\n%s", rank, index, violation, provenance);
    for (int i = index < 8 ? 0 : index - 8; i <= index; i++) {
        const struct posting *p = &receiver->history.postings[i];
        static const char *const results[] = {"received", "probed", "cancelled"};
        fprintf(stderr, "  %d: source %d tag %d: %s source %d tag %d length %d identity %d\n", i,
                p->source, p->tag, results[p->result], p->got.source, p->got.tag, p->got.length,
                p->got.identity);
    }
    _Exit(EXIT_FAILURE);
}

static int tag_index(const struct plan *plan, int tag)
{
    return (tag - plan->first_tag) / plan->tag_step;
}

static void expect_messages(struct receiver *receiver)
{
    const struct plan *plan = receiver->plan;
    receiver->history = (struct history){receiver->strands, size * plan->strands, nullptr, 0};
    for (int s = 0; s < receiver->history.strand_count; s++) {
        struct strand *strand = &receiver->strands[s];
        strand->sends = calloc((size_t)plan->sends, sizeof *strand->sends);
        CHECK(strand->sends);
        struct script script = open_script(plan, s / plan->strands, s % plan->strands);
        while (script.position < plan->sends) {
            int to;
            struct message message = next_message(&script, &to);
            if (to != rank)
                continue;
            strand->sends[strand->count++].message = message;
            receiver->due[message.source][tag_index(plan, message.tag)]++;
            receiver->total++;
        }
    }
}

static int log_posting(struct receiver *receiver, struct posting wish)
{
    struct history *history = &receiver->history;
    if (history->posting_count == receiver->posting_room) {
        receiver->posting_room = 2 * receiver->posting_room + 64;
        struct posting *grown =
            realloc(history->postings, (size_t)receiver->posting_room * sizeof wish);
        CHECK(grown);
        history->postings = grown;
    }
    history->postings[history->posting_count] = wish;
    return history->posting_count++;
}

/* `buffer` is null for a probe. */
static void log_result(struct receiver *receiver, int index, const MPI_Status *status,
                       const int *buffer)
{
    const struct plan *plan = receiver->plan;
    struct posting *posting = &receiver->history.postings[index];
    struct message got = {status->MPI_SOURCE, status->MPI_TAG, int_count(status), -1};
    if (buffer && got.length > 0)
        got.identity = buffer[0];
    posting->got = got;
    posting->result = buffer ? RECEIVED : PROBED;
    posting->time = receiver->time++;

    int tag = tag_index(plan, got.tag);
    if (got.source < 0 || got.source >= size || tag < 0 || tag >= plan->tags)
        fail(receiver, index, "got a message of another stream");
    posting->strand = got.source * plan->strands + tag % plan->strands;
    if (!buffer)
        return;
    if (!is_ramp(buffer, (size_t)got.length, got.identity))
        fail(receiver, index, "got damaged data");
    receiver->due[got.source][tag]--;
    receiver->received++;
}

static void retire(struct receiver *receiver, int slot_index, const MPI_Status *status)
{
    struct slot *slot = &receiver->slots[slot_index];
    int cancelled;
    MPI_Test_cancelled(status, &cancelled);
    if (cancelled && slot->cancel_time < 0)
        fail(receiver, slot->posting, "was cancelled unasked");
    if (cancelled) {
        receiver->history.postings[slot->posting].result = CANCELLED;
        receiver->history.postings[slot->posting].time = slot->cancel_time;
    } else {
        log_result(receiver, slot->posting, status, slot->buffer);
    }
    free(slot->buffer);
    receiver->pending--;
    *slot = receiver->slots[receiver->pending];
    receiver->requests[slot_index] = receiver->requests[receiver->pending];
}

static void collect(struct receiver *receiver)
{
    int count, indices[MOST_PENDING];
    MPI_Status statuses[MOST_PENDING];
    MPI_Testsome(receiver->pending, receiver->requests, &count, indices, statuses);
    for (int i = count - 1; i >= 0; i--) /* Weft lists them in rising order */
        retire(receiver, indices[i], &statuses[i]);
    if (count <= 0)
        sched_yield();
}

static void cancel_one(struct receiver *receiver, bool wait)
{
    int index = below(&receiver->random, receiver->pending);
    if (receiver->slots[index].cancel_time < 0) {
        receiver->slots[index].cancel_time = receiver->time++;
        MPI_Cancel(&receiver->requests[index]);
    }
    if (wait) {
        MPI_Status status;
        MPI_Wait(&receiver->requests[index], &status);
        retire(receiver, index, &status);
    }
}

/* A pattern that some message still fits. `*certain`: the pending receives cannot take them all. */
static struct posting draw_wish(struct receiver *receiver, bool *certain)
{
    const struct plan *plan = receiver->plan;
    int source, tag;
    do {
        source = below(&receiver->random, size);
        tag = below(&receiver->random, plan->tags);
    } while (receiver->due[source][tag] <= 0);
    *certain = receiver->due[source][tag] > receiver->pending;

    struct posting wish = {.source = source, .tag = tag_at(plan, tag)};
    if (plan->any_source && one_in(&receiver->random, 3))
        wish.source = MPI_ANY_SOURCE;
    if (plan->any_tag_odds && receiver->received >= plan->any_tag_after &&
        one_in(&receiver->random, plan->any_tag_odds))
        wish.tag = MPI_ANY_TAG;
    return wish;
}

/* Of `message`, or of what fits the wish if that is MPI_MESSAGE_NULL. */
static void receive(struct receiver *receiver, struct posting wish, MPI_Message message, bool block)
{
    const struct plan *plan = receiver->plan;
    int *buffer = malloc((size_t)plan->longest * sizeof *buffer);
    CHECK(buffer);
    int index = receiver->pending++;
    receiver->slots[index] = (struct slot){log_posting(receiver, wish), buffer, -1};
    MPI_Request *request = &receiver->requests[index];
    MPI_Status status;
    if (message != MPI_MESSAGE_NULL && block)
        MPI_Mrecv(buffer, plan->longest, MPI_INT, &message, &status);
    else if (message != MPI_MESSAGE_NULL)
        MPI_Imrecv(buffer, plan->longest, MPI_INT, &message, request);
    else if (block)
        MPI_Recv(buffer, plan->longest, MPI_INT, wish.source, wish.tag, plan->comm, &status);
    else
        MPI_Irecv(buffer, plan->longest, MPI_INT, wish.source, wish.tag, plan->comm, request);
    if (block)
        retire(receiver, index, &status);
}

static void probe(struct receiver *receiver, struct posting wish, bool take, bool block)
{
    MPI_Comm comm = receiver->plan->comm;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    int found = true;
    if (take && block)
        MPI_Mprobe(wish.source, wish.tag, comm, &message, &status);
    else if (take)
        MPI_Improbe(wish.source, wish.tag, comm, &found, &message, &status);
    else if (block)
        MPI_Probe(wish.source, wish.tag, comm, &status);
    else
        MPI_Iprobe(wish.source, wish.tag, comm, &found, &status);
    if (found)
        log_result(receiver, log_posting(receiver, wish), &status, nullptr);
    if (found && take)
        receive(receiver, wish, message, one_in(&receiver->random, 2));
}

static bool receive_step(void *state)
{
    struct receiver *receiver = state;
    if (receiver->received >= receiver->total) {
        if (receiver->pending)
            cancel_one(receiver, true);
        return receiver->pending > 0;
    }
    int choice = below(&receiver->random, 20);
    if (choice == 0 && receiver->pending) {
        cancel_one(receiver, one_in(&receiver->random, 2));
    } else if (choice < 4 || receiver->pending == receiver->plan->most_pending) {
        collect(receiver);
    } else {
        bool certain;
        struct posting wish = draw_wish(receiver, &certain);
        bool block = certain && !receiver->plan->senders_block && one_in(&receiver->random, 2);
        if (choice < 8)
            probe(receiver, wish, choice < 6, block);
        else
            receive(receiver, wish, MPI_MESSAGE_NULL, block);
    }
    return true;
}

/* ---- Streams and rounds ---- */

struct stream {
    struct plan plan;
    struct sender senders[MOST_STRANDS];
    struct receiver receiver;
};

static void start_stream(struct stream *stream, struct plan plan)
{
    memset(stream, 0, sizeof *stream);
    stream->plan = plan;
    uint64_t random = ~plan.seed + (uint64_t)rank;
    struct receiver *receiver = &stream->receiver;
    receiver->plan = &stream->plan;
    receiver->random = draw(&random);
    expect_messages(receiver);
    for (int s = 0; s < plan.strands; s++) {
        struct sender *sender = &stream->senders[s];
        sender->script = open_script(&stream->plan, rank, s);
        sender->random = draw(&random);
        relay_start(&sender->relay, send_step, sender, draw(&random));
    }
    relay_start(&receiver->relay, receive_step, receiver, draw(&random));
}

/* Returns the number of messages received. */
static int finish_stream(struct stream *stream)
{
    struct receiver *receiver = &stream->receiver;
    relay_join(&receiver->relay);
    struct verdict verdict = judge(&receiver->history);
    if (verdict.violation)
        fail(receiver, verdict.posting, verdict.violation);
    for (int s = 0; s < stream->plan.strands; s++)
        relay_join(&stream->senders[s].relay);
    for (int s = 0; s < receiver->history.strand_count; s++)
        free(receiver->strands[s].sends);
    free(receiver->history.postings);
    return receiver->total;
}

/* A communicator lives for some rounds, and spends stretches of them without MPI_ANY_TAG. */
struct venue {
    MPI_Comm comm;
    int calm_rounds;
};

/* Communicators get their home lanes in rotation. Skipping a whole turn gives the next one the same
 * home as the last, so that their gates and changes of mode meet there. */
static void skip_to_the_same_home(void)
{
    for (int skipped = 0; skipped < LANES - 1; skipped++) {
        MPI_Comm spacer;
        MPI_Comm_dup(WORLD, &spacer);
        MPI_Comm_free(&spacer);
    }
}

/* Returns how many streams it started. */
static int start_venue(struct venue *venue, uint64_t *random, struct stream streams[])
{
    static const int tag_steps[] = {1, 1, 17, 256, 1000}, odds[] = {1, 4, 100};
    if (venue->comm != MPI_COMM_NULL && one_in(random, 12))
        MPI_Comm_free(&venue->comm);
    if (venue->comm == MPI_COMM_NULL) {
        if (one_in(random, 2))
            skip_to_the_same_home();
        MPI_Comm_dup(WORLD, &venue->comm);
    }
    if (venue->calm_rounds > 0)
        venue->calm_rounds--;
    else if (one_in(random, 4))
        venue->calm_rounds = 1 + below(random, one_in(random, 8) ? 40 : 3);

    int tag_step = tag_steps[below(random, 5)];
    int count = venue->calm_rounds ? 1 + below(random, MOST_SHARERS) : 1;
    for (int i = 0; i < count; i++) {
        struct plan plan = draw_plan(random, venue->comm, i, tag_step);
        if (!venue->calm_rounds) {
            plan.any_tag_odds = odds[below(random, 3)];
            plan.any_tag_after = one_in(random, 2) ? below(random, plan.sends) : 0;
        }
        start_stream(&streams[i], plan);
    }
    return count;
}

/* A wildcard that takes nothing, and races with the streams that share the communicator. */
static void peek(MPI_Comm comm, uint64_t *random)
{
    int found;
    MPI_Status status;
    usleep((useconds_t)below(random, 1000));
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &status);
    CHECK(!found || (status.MPI_SOURCE >= 0 && status.MPI_SOURCE < size && status.MPI_TAG >= 0));
}

static long run_round(struct venue venues[], uint64_t *random)
{
    static struct stream streams[COMMS * MOST_SHARERS];
    int count = 0;
    for (int v = 0; v < COMMS; v++)
        count += start_venue(&venues[v], random, &streams[count]);
    if (one_in(random, 4))
        peek(venues[below(random, COMMS)].comm, random);
    long received = 0;
    for (int i = 0; i < count; i++)
        received += finish_stream(&streams[i]);
    return received;
}

/* ---- Soaking. Pools and links soon reach their largest need, but a leak never stops. ---- */

enum { SOAK_SECONDS = 60, PERIODS = 10 };
enum memory { PRIVATE, SHARED, MEMORIES };

static struct period {
    double total_mib[MEMORIES];
    int samples;
} periods[PERIODS];

static void sample_memory(double fraction_of_run)
{
    static const char *const fields[MEMORIES] = {"RssAnon:", "RssShmem:"};
    struct period *period =
        &periods[fraction_of_run < 1 ? (int)(fraction_of_run * PERIODS) : PERIODS - 1];
    malloc_trim(0); /* or every arena would keep its largest round of receive buffers */
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    for (char line[256]; fgets(line, sizeof line, status);)
        for (enum memory kind = 0; kind < MEMORIES; kind++)
            if (strncmp(line, fields[kind], strlen(fields[kind])) == 0)
                period->total_mib[kind] += strtod(line + strlen(fields[kind]), nullptr) / 1024;
    fclose(status);
    period->samples++;
}

static double mean_mib(enum memory kind, int period)
{
    return periods[period].total_mib[kind] / periods[period].samples;
}

static void judge_memory(void)
{
    static const char *const names[MEMORIES] = {"private", "shared"};
    for (enum memory kind = 0; kind < MEMORIES; kind++) {
        printf("rank %d: %s MiB in each tenth of the run:", rank, names[kind]);
        for (int period = 0; period < PERIODS; period++)
            printf(" %.1f", mean_mib(kind, period));
        printf("\n");
    }
    for (enum memory kind = 0; kind < MEMORIES; kind++) {
        double halfway = mean_mib(kind, PERIODS / 2 - 1), last = mean_mib(kind, PERIODS - 1);
        DEMAND(last < 1.1 * halfway + 8, "%s memory grew from %.1f MiB at half time to %.1f; %s",
               names[kind], halfway, last, provenance);
    }
}

static void report_stall(int)
{
    static const char text[] = "WRONG: a round has stalled\n";
    if (write(STDERR_FILENO, text, sizeof text - 1) > 0 &&
        write(STDERR_FILENO, provenance, strlen(provenance)) > 0)
        _Exit(EXIT_FAILURE);
    abort();
}

int main(int argc, char **argv)
{
    start(ANY_SIZE);
    CHECK(size <= MOST_RANKS);
    uint64_t seed = argc > 1 ? strtoull(argv[1], nullptr, 0) : 0;
    seed = seed ? seed : (uint64_t)(now() * 1e6);
    double began = now(), duration = full ? 5 : 0.5;
    duration = argc > 2 ? strtod(argv[2], nullptr) : duration;
    MPI_Bcast(&seed, 1, MPI_UINT64_T, 0, WORLD);
    if (rank == 0) /* now, in case of a crash */
        fprintf(stderr, "seed %llu\n", (unsigned long long)seed);
    signal(SIGALRM, report_stall);
    ramp(payload, PAYLOAD, 0);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);

    struct venue venues[COMMS];
    for (int v = 0; v < COMMS; v++)
        venues[v] = (struct venue){.comm = MPI_COMM_NULL};
    uint64_t random = seed;
    long received = 0;
    int round = 0;
    for (int more = true; more; round++) {
        snprintf(provenance, sizeof provenance, "seed %llu, %d ranks, round %d\n",
                 (unsigned long long)seed, size, round);
        alarm(STALL_SECONDS);
        received += run_round(venues, &random);
        if (duration >= SOAK_SECONDS)
            sample_memory((now() - began) / duration);
        more = now() - began < duration;
        MPI_Allreduce(MPI_IN_PLACE, &more, 1, MPI_INT, MPI_MIN, WORLD);
    }
    if (duration >= SOAK_SECONDS)
        judge_memory();
    if (rank == 0)
        printf("%d rounds; rank 0 judged %ld messages\n", round, received);
    for (int v = 0; v < COMMS; v++)
        MPI_Comm_free(&venues[v].comm);
    return finish();
}
