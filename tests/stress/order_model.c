/* ranks: 1 */
/* The model behind random_traffic accepts what MPI allows, and rejects each way to break order. */
#include "order_model.h"

#include "check.h"

enum { ANY_SOURCE = MPI_ANY_SOURCE, ANY_TAG = MPI_ANY_TAG, LEGAL = -2, AT_THE_END = -1 };

/* Rank 0 sends A, B and C in that order, and rank 1 sends D. */
enum name { A, B, C, D };
static struct sent sends[] = {
    [A] = {.message = {.source = 0, .tag = 5, .length = 1, .identity = A}},
    [B] = {.message = {.source = 0, .tag = 6, .length = 2, .identity = B}},
    [C] = {.message = {.source = 0, .tag = 5, .length = 1, .identity = C}},
    [D] = {.message = {.source = 1, .tag = 5, .length = 1, .identity = D}},
};

static struct posting receives(int source, int tag, enum name name)
{
    return (struct posting){source, tag, RECEIVED, sends[name].message, name == D, .time = 10};
}

static struct posting exactly(enum name name)
{
    return receives(sends[name].message.source, sends[name].message.tag, name);
}

static struct posting sees(int source, int tag, enum name name)
{
    struct posting posting = receives(source, tag, name);
    posting.result = PROBED;
    return posting;
}

static struct posting cancelled(int source, int tag, long time)
{
    return (struct posting){.source = source, .tag = tag, .result = CANCELLED, .time = time};
}

static int culprit(struct posting *postings, size_t count)
{
    struct strand strands[] = {{.sends = &sends[A], .count = 3}, {.sends = &sends[D], .count = 1}};
    struct verdict verdict = judge(&(struct history){strands, 2, postings, (int)count});
    return verdict.violation ? verdict.posting : LEGAL;
}

#define CULPRIT(...)                                                                               \
    culprit((struct posting[]){__VA_ARGS__},                                                       \
            sizeof((struct posting[]){__VA_ARGS__}) / sizeof(struct posting))

int main(void)
{
    start(1);
    CHECK(CULPRIT(exactly(A), exactly(B), exactly(C), exactly(D)) == LEGAL);
    CHECK(CULPRIT(exactly(B), receives(ANY_SOURCE, 5, D), receives(0, ANY_TAG, A), exactly(C)) ==
          LEGAL);
    CHECK(CULPRIT(exactly(A), sees(0, ANY_TAG, B), exactly(C), exactly(B), exactly(D)) == LEGAL);
    CHECK(CULPRIT(cancelled(0, 5, 9), exactly(A), exactly(B), exactly(C), exactly(D)) == LEGAL);

    /* Overtaking: within a tag, across tags, and as a probe sees it. */
    CHECK(CULPRIT(exactly(C), exactly(A), exactly(B), exactly(D)) == 0);
    CHECK(CULPRIT(exactly(A), receives(ANY_SOURCE, ANY_TAG, C), exactly(B), exactly(D)) == 1);
    CHECK(CULPRIT(sees(0, ANY_TAG, B), exactly(A), exactly(B), exactly(C), exactly(D)) == 0);

    /* A message that does not fit, a receive passed over, a duplicate and a loss. */
    CHECK(CULPRIT(receives(0, 5, D), exactly(A), exactly(B), exactly(C)) == 0);
    CHECK(CULPRIT(cancelled(0, 5, 11), exactly(A), exactly(B), exactly(C), exactly(D)) == 0);
    CHECK(CULPRIT(exactly(A), exactly(B), exactly(B), exactly(C), exactly(D)) == 2);
    CHECK(CULPRIT(exactly(A), exactly(B), exactly(D)) == AT_THE_END);
    return finish();
}
