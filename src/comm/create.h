/* Making communicators. One process draws a context id, which is unique in the job, and tells the
 * others; so there is nothing to negotiate, and threads on different parents never meet.
 *
 * These are collective over `parent`. `*made` is NULL after an error, and on a process that is
 * left out. */
#pragma once

#include "core/comm.h"

/* Shares the group, and copies the attributes. */
int weft_comm_duplicate(struct weft_comm *parent, struct weft_comm **made);

/* The groups that the processes pass are subsets of the parent's, and equal or disjoint. */
int weft_comm_derive(struct weft_comm *parent, struct weft_group *group, struct weft_comm **made);

int weft_comm_split(struct weft_comm *parent, int color, int key, struct weft_comm **made);

/* Collective over `group` alone. Calls that run at once on one parent have different tags. */
int weft_comm_derive_among(struct weft_comm *parent, struct weft_group *group, int tag,
                           struct weft_comm **made);
