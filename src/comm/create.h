/* Making communicators. One process draws a context id, which is unique in the job, and tells the
 * others; so there is nothing to negotiate, and threads on different parents never meet.
 *
 * These are collective over `parent`. `*made` is null after an error, and on a process that is
 * left out. */
#pragma once

#include "coll/schedule.h"

/* Shares the groups and the topology, and copies the attributes. The first is local, and its result
 * is not open yet. */
int weft_comm_copy(struct weft_comm *parent, struct weft_comm **made);
int weft_comm_duplicate(struct weft_comm *parent, struct weft_comm **made);

/* Emits the steps that leave an id for the new communicator at `id`. */
void weft_emit_new_id(struct weft_schedule *schedule, uint64_t *id);

/* The groups that the processes pass are subsets of the parent's members, and equal or disjoint. */
int weft_comm_derive(struct weft_comm *parent, struct weft_group *group, struct weft_comm **made);

/* Of the parent's first `size` ranks. */
int weft_comm_derive_first(struct weft_comm *parent, int size, struct weft_comm **made);

/* An intercommunicator is split into intercommunicators. */
int weft_comm_split(struct weft_comm *parent, int color, int key, struct weft_comm **made);

/* Collective over `group` alone. Calls that run at once on one parent have different tags. */
int weft_comm_derive_among(struct weft_comm *parent, struct weft_group *group, int tag,
                           struct weft_comm **made);
