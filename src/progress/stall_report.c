#include "progress/stall_report.h"

#include "launch/job.h"
#include "progress/engine.h"
#include "progress/unmatched.h"
#include "util/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct weft_context_label (*weft_context_labeller)(uint64_t id, int process);

/* The lines of many ranks may be mixed, so each names its own. */
static void begin_line(FILE *out, int depth)
{
    fprintf(out, "weft: rank %d: %*s", weft_job.rank, 2 * depth, "");
}

static bool is_collective(struct weft_key key)
{
    return key.context & WEFT_CONTEXT_INTERNAL;
}

/* The key's source stands for the peer, whichever way the message goes. */
static void print_envelope(FILE *out, struct weft_key key)
{
    if (key.source == WEFT_ANY_SOURCE)
        fputs("any rank", out);
    else
        fprintf(out, "rank %d", key.source);
    if (is_collective(key))
        fputs(", in a collective", out);
    else if (key.tag == WEFT_ANY_TAG)
        fputs(", any tag", out);
    else
        fprintf(out, ", tag %d", key.tag);
    fprintf(out, ", on %s", weft_context_labeller(key.context, WEFT_NO_PROCESS).name);
}

static void print_unmatched(FILE *out, struct weft_key wanted)
{
    struct weft_unmatched found = weft_unmatched_near(wanted);
    size_t rest = found.total;
    for (size_t index = 0; index < found.count; index++) {
        const struct weft_near_miss *miss = &found.closest[index];
        begin_line(out, 3);
        fprintf(out, "unmatched: %zu bytes from ", miss->bytes);
        print_envelope(out, miss->key);
        if (miss->messages > 1)
            fprintf(out, " (the first of %zu)", miss->messages);
        fputc('\n', out);
        rest -= miss->messages;
    }
    if (rest > 0) {
        begin_line(out, 3);
        fprintf(out, "unmatched: %zu more, and none closer\n", rest);
    }
    if (found.busy_lanes > 0) {
        begin_line(out, 3);
        fprintf(out, "lanes not searched, since a thread stays inside: %d\n", found.busy_lanes);
    } else if (found.total == 0) {
        begin_line(out, 3);
        fputs("no message is unmatched\n", out);
    }
}

static void print_awaited(FILE *out, const struct weft_awaited *awaited)
{
    struct weft_key key = awaited->key;
    bool has_peer = awaited->process != WEFT_NO_PROCESS;
    begin_line(out, 2);
    if (awaited->role == WEFT_ROLE_NONE && !has_peer) {
        fputs("a generalized request\n", out);
        return;
    }
    if (awaited->role == WEFT_ROLE_SIGNAL) {
        fprintf(out, "a collective, partitioned or one-sided operation on %s\n",
                weft_context_labeller(key.context, WEFT_NO_PROCESS).name);
        return;
    }
    bool matched = has_peer && awaited->role != WEFT_ROLE_SEND;
    if (matched)
        fputs("the end of a matched receive from ", out);
    else if (awaited->role == WEFT_ROLE_SEND)
        fprintf(out, "a send of %zu bytes to ", awaited->bytes);
    else
        fputs(awaited->role == WEFT_ROLE_RECEIVE ? "a receive from " : "a probe of ", out);

    int peer = has_peer ? weft_context_labeller(key.context, awaited->process).rank : 0;
    if (has_peer)
        key.source = peer >= 0 ? peer : awaited->process;
    if (peer < 0)
        fputs("MPI_COMM_WORLD's ", out);
    print_envelope(out, key);
    fputc('\n', out);
    if (!matched)
        print_unmatched(out, key);
}

static void print_waiter(FILE *out, const struct weft_waiter *waiter, int64_t now)
{
    const char *call = weft_call_stack_find_entry(&waiter->stack);
    begin_line(out, 1);
    fprintf(out, "thread %d (%s) has been in %s for %.1f s%s\n", waiter->thread,
            waiter->thread_name, call ? call : "a blocking call",
            (double)(now - waiter->began) / WEFT_SECOND,
            waiter->count > 1 ? ", and waits for one of"
            : waiter->count   ? ", and waits for"
                              : "");
    for (size_t index = 0; index < weft_min(waiter->count, WEFT_AWAITED_SHOWN); index++)
        print_awaited(out, &waiter->awaited[index]);
    if (waiter->count > WEFT_AWAITED_SHOWN) {
        begin_line(out, 2);
        fprintf(out, "%zu more\n", waiter->count - WEFT_AWAITED_SHOWN);
    }
}

void weft_stall_report(const struct weft_waiter *waiters, size_t count)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return;
    begin_line(out, 0);
    fprintf(out, "a wait has lasted over %g s (WEFT_STALL_REPORT)\n", weft_settings.stall_report);
    int64_t now = weft_nanoseconds();
    for (size_t index = 0; index < count; index++)
        print_waiter(out, &waiters[index], now);
    /* One report at a time, but not under stderr's own lock, which a stuck thread may hold. */
    static pthread_mutex_t printing = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&printing);
    if (fclose(out) == 0)
        dprintf(STDERR_FILENO, "%s", text);
    pthread_mutex_unlock(&printing);
    free(text);
}
