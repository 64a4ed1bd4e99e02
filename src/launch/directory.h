/* What the processes of a job tell each other before, and after, they can send messages. No call
 * waits for another process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WEFT_CARD_BYTES = 56, WEFT_CAUSE_BYTES = 400 };

/* How much of the job's shared file it takes, from the start. A multiple of any page size. */
size_t weft_directory_bytes(void);

void weft_directory_open(void);
void weft_directory_close(void);

/* A random number that only the job's processes know. */
uint64_t weft_directory_secret(void);

/* Whether every process that has called this gave the same value, which is not zero. */
bool weft_directory_agree(uint64_t value);

/* True for one caller in the job, which then speaks for all. */
bool weft_directory_claim_notice(void);

/* A card says how to reach a process. NULL until that process has published its own. */
void weft_directory_publish(const void *card, size_t bytes);
const void *weft_directory_look_up(int rank);

/* A barrier for the end of the job. */
void weft_directory_sign_out(void);
bool weft_directory_all_signed_out(void);

/* The job keeps the first cause that any process announces, for good. NULL until then. */
void weft_directory_announce_failure(const char *cause);
const char *weft_directory_failure(void);

/* These enclose a copy to or from another process's memory. None begins after a failure, so a
 * process that has seen one, and then sees that another is not copying, is safe from it. */
bool weft_directory_try_begin_copy(void);
void weft_directory_end_copy(void);
bool weft_directory_is_copying(int rank);
