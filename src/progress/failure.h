/* What becomes of operations when the network fails.
 *
 * A failure is the whole job's, and is final. The first thread of a process that finds one while
 * it waits or tests halts the engine there: it enters every guard and port for good, cuts the
 * connections, and outwaits the copies between processes. Matchers, inboxes and backlogs still name
 * requests, but nobody reads them again, and new operations only join them. So whoever waits for a
 * request may then complete it as failed, and it and its buffer may be used again. */
#pragma once

#include "progress/request.h"

/* Any thread may call this, inside any guard. The cause names the peer, and is copied. */
void weft_failure_declare(const char *cause);

/* By any process of the job. */
bool weft_failure_is_declared(void);

/* Whether a failure ends this request. Those that their makers complete go on. */
bool weft_failure_dooms(const struct weft_request *request);

/* ---- Outside every guard, and not for the library's own threads ---- */

/* If a failure is declared, halts the engine and returns true. */
bool weft_failure_halt(void);

/* For the one thread that may wait for the request. If that is doomed, completes it, with
 * WEFT_FAULT_NETWORK unless it was just in time, and returns true. */
bool weft_failure_give_up(struct weft_request *request);

/* ---- At any time, even with no engine ---- */

/* Null unless the engine has halted. */
const char *weft_failure_cause(void);

/* ---- These enclose the copies that are made outside guards. After false, make none. ---- */

bool weft_failure_try_begin_copies(void);
void weft_failure_end_copies(void);
