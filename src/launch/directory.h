/* What the processes of a job tell each other before, and after, they can send messages. Only
 * a meeting waits for another process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { WEFT_CARD_BYTES = 320, WEFT_CAUSE_BYTES = 400 };

/* A process has a card for each fabric that it tries, one that lists its IP addresses, and one for
 * WEFT_VERBOSE. */
enum { WEFT_MOST_FABRICS = 3, WEFT_IP_CARD = WEFT_MOST_FABRICS, WEFT_PROFILE_CARD, WEFT_CARDS };

/* What one process says for all. */
enum weft_topic {
    WEFT_TOPIC_FAILURE,
    WEFT_TOPIC_LOCK_LIMIT,
    WEFT_TOPIC_FALLBACK,
    WEFT_TOPIC_FABRIC, /* why one did not start; add the number of its card */
    WEFT_TOPICS = WEFT_TOPIC_FABRIC + WEFT_MOST_FABRICS,
};

/* How much of the job's shared file it takes, from the start. A multiple of any page size. */
size_t weft_directory_bytes(void);

void weft_directory_open(void);
void weft_directory_close(void);

/* A random number that only the job's processes know. */
uint64_t weft_directory_secret(void);

/* Whether every process that has called this gave the same value, which is not zero. */
bool weft_directory_agree(uint64_t value);

/* A barrier for the start of the job. Returns the bits that any process gave. */
uint64_t weft_directory_meet(uint64_t bits);

/* The same, for a process that the others may need until they arrive: it keeps calling `serve`. */
uint64_t weft_directory_meet_serving(uint64_t bits, void (*serve)(void));

/* The job keeps the first text that any process gives for a topic, and that call returns true.
 * The statement is null until then. */
bool weft_directory_state(enum weft_topic topic, const char *text);
const char *weft_directory_statement(enum weft_topic topic);

/* A card says how to reach a process. Others may look it up after the next meeting, or once they
 * have seen that it is there. */
void weft_directory_publish(int card, const void *content, size_t bytes);
bool weft_directory_has_card(int card, int rank);
const void *weft_directory_look_up(int card, int rank);

/* A barrier for the end of the job. */
void weft_directory_sign_out(void);
bool weft_directory_all_signed_out(void);

static inline const char *weft_directory_failure(void)
{
    return weft_directory_statement(WEFT_TOPIC_FAILURE);
}

/* These enclose a copy to or from another process's memory. None begins after a failure, so a
 * process that has seen one, and then sees that another is not copying, is safe from it. */
bool weft_directory_try_begin_copy(void);
void weft_directory_end_copy(void);
bool weft_directory_is_copying(int rank);
