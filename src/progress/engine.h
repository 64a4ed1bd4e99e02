/* The engine as the layers above see it: ordered, matched messages between the job's processes.
 * Every function may be called by any number of threads at once. Only the waits block. */
#pragma once

#include "layout/layout.h"
#include "progress/request.h"

#include <stdint.h>

/* After weft_job_join(). */
void weft_engine_start(void);

/* After a barrier: waits until no process needs this one any more. False if the network has failed
 * (see failure.h); the engine then stays as it is, and must not be stopped. */
bool weft_engine_leave(void);
void weft_engine_stop(void);

/* Waits for the sends that were abandoned. */
void weft_engine_flush(void);

/* ---- Contexts: a space of messages among a group of processes ---- */

struct weft_context;

/* Two ids that every process knows from the start. */
enum { WEFT_CONTEXT_WORLD = 0, WEFT_CONTEXT_SELF = 1 };

/* Added to an id, names a second space for the library's own traffic. There, a tag is any int
 * but WEFT_ANY_TAG, and no receive uses WEFT_ANY_TAG. */
enum { WEFT_CONTEXT_INTERNAL = 1 << 6 };

/* Likewise, a third. */
enum { WEFT_CONTEXT_PARTITIONED = WEFT_CONTEXT_INTERNAL | 1 << 7 };

/* An id that no process of the job has had or will get again. One member draws it and tells the
 * others; groups with no process in common may share it. */
uint64_t weft_context_draw_id(void);

/* Local: messages that come before their context exists wait for it. Messages carry `rank` as
 * their source. `processes` maps a destination to its rank in the job; only sends read it. */
struct weft_context *weft_context_create(uint64_t id, int rank, const int *processes, void *owner);

/* Operations that are under way still complete. */
void weft_context_destroy(struct weft_context *context);

/* The `owner` of the context with this id, or null once it is destroyed. */
void *weft_context_find_owner(uint64_t id);

/* ---- Operations. Each request goes back through weft_request_release or _abandon. ---- */

/* Returns null if the send is already complete. */
struct weft_request *weft_send_start(struct weft_context *context, const struct weft_buffer *buffer,
                                     int destination, int tag);

/* Completes only once a receive has matched it. Never returns null. */
struct weft_request *weft_send_start_synchronous(struct weft_context *context,
                                                 const struct weft_buffer *buffer, int destination,
                                                 int tag);

/* As weft_send_start(), for a packed copy of the program's buffer. A checksum is the original's. */
struct weft_request *weft_send_start_copy(struct weft_context *context,
                                          const struct weft_buffer *copy,
                                          const struct weft_buffer *original, int destination,
                                          int tag);

/* Likewise, for data that may derive from a damaged message. It fails its receiver's check. */
WEFT_COLD struct weft_request *weft_send_start_damaged(struct weft_context *context,
                                                       const struct weft_buffer *buffer,
                                                       int destination, int tag);

struct weft_request *weft_receive_start(struct weft_context *context,
                                        const struct weft_buffer *buffer, int source, int tag);

/* For a blocking receive: takes a message that lies ready, which needs no request. False does not
 * mean that there is none. */
bool weft_receive_at_once(struct weft_context *context, const struct weft_buffer *buffer,
                          int source, int tag, struct weft_outcome *outcome);

/* The request then completes, either as cancelled or in the usual way. */
void weft_request_cancel(struct weft_request *request);

/* A message that a probe took out of matching. */
struct weft_message;

/* Both describe the message that a receive would match, and take it if `taken` is not null. A wait
 * may end with WEFT_FAULT_NETWORK instead. */
bool weft_probe_try(struct weft_context *context, int source, int tag, struct weft_outcome *outcome,
                    struct weft_message **taken);
void weft_probe_wait(struct weft_context *context, int source, int tag,
                     struct weft_outcome *outcome, struct weft_message **taken);

struct weft_request *weft_message_receive(struct weft_message *message,
                                          const struct weft_buffer *buffer);

/* ---- Progress ---- */

void weft_request_wait(struct weft_request *request);

/* Returns the index of a complete request. Null entries are skipped; one must not be null. */
size_t weft_request_wait_any(struct weft_request *const *requests, size_t count);

/* One round of progress, for calls that test. `request` is the one of most interest, or null. */
void weft_engine_poll(const struct weft_request *request);

/* The same, and then a pause that grows with `round`: for a wait with no request to sleep on. */
void weft_engine_idle(const struct weft_request *request, size_t round);
