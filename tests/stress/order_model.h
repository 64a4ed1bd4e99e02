/* A sequential model of MPI's order rules, which judges what one receiver saw.
 *
 * A strand is a sequence of sends that the program has ordered, whichever threads made them. The
 * receives and probes are ordered likewise. Timing may choose the strand that a wildcard takes its
 * message from, and nothing else:
 *
 *   1. A receive or probe gets its strand's first fitting message that no earlier receive took.
 *   2. While a receive is pending, nothing posted after it gets a message that fits it.
 *   3. Each message is received exactly once. */
#pragma once

#include <mpi.h>
#include <stddef.h>

struct message {
    int source;
    int tag;
    int length;
    int identity; /* not compared where the receiver cannot read it */
};

struct sent {
    struct message message;
    bool taken;
};

struct strand {
    struct sent *sends;
    int count;
    int first_untaken;
};

enum result { RECEIVED, PROBED, CANCELLED };

struct posting {
    int source; /* what it asked for */
    int tag;
    enum result result;
    struct message got;
    int strand; /* that `got` belongs to */
    long time;  /* when the program saw `got`, or asked to cancel */
};

struct history {
    struct strand *strands;
    int strand_count;
    struct posting *postings;
    int posting_count;
};

struct verdict {
    const char *violation; /* null if there is none */
    int posting;
};

static inline bool fits(int source, int tag, const struct message *message)
{
    return (source == MPI_ANY_SOURCE || source == message->source) &&
           (tag == MPI_ANY_TAG || tag == message->tag);
}

static inline const char *judge_match(struct strand *strand, const struct posting *posting)
{
    while (strand->first_untaken < strand->count && strand->sends[strand->first_untaken].taken)
        strand->first_untaken++;
    for (int i = strand->first_untaken; i < strand->count; i++) {
        struct sent *due = &strand->sends[i];
        if (due->taken || !fits(posting->source, posting->tag, &due->message))
            continue;
        bool readable = posting->result == RECEIVED && posting->got.length > 0;
        if (posting->got.source != due->message.source || posting->got.tag != due->message.tag ||
            posting->got.length != due->message.length ||
            (readable && posting->got.identity != due->message.identity))
            return "got another message than the first that fits";
        due->taken = posting->result == RECEIVED;
        return nullptr;
    }
    return "got a message, though none that fits is left";
}

static inline const char *judge_cancellation(const struct history *history, int index)
{
    const struct posting *cancelled = &history->postings[index];
    for (int i = index + 1; i < history->posting_count; i++) {
        const struct posting *later = &history->postings[i];
        if (later->result != CANCELLED && later->time < cancelled->time &&
            fits(cancelled->source, cancelled->tag, &later->got))
            return "was passed over while pending";
    }
    return nullptr;
}

static inline struct verdict judge(const struct history *history)
{
    int unreceived = 0;
    for (int s = 0; s < history->strand_count; s++) {
        struct strand *strand = &history->strands[s];
        strand->first_untaken = 0;
        for (int i = 0; i < strand->count; i++)
            strand->sends[i].taken = false;
        unreceived += strand->count;
    }
    for (int i = 0; i < history->posting_count; i++) {
        const struct posting *posting = &history->postings[i];
        const char *violation = posting->result == CANCELLED
                                    ? judge_cancellation(history, i)
                                    : judge_match(&history->strands[posting->strand], posting);
        if (violation)
            return (struct verdict){violation, i};
        unreceived -= posting->result == RECEIVED;
    }
    return (struct verdict){unreceived ? "a message was never received" : nullptr, -1};
}
