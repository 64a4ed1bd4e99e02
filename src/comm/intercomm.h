/* Joining two groups into an intercommunicator, and merging them. See also create.h. */
#pragma once

#include "core/comm.h"

/* How one group's leader reaches the other's. */
struct weft_bridge {
    struct weft_comm *comm; /* null if the leader's arguments were refused */
    int leader, tag;
};

/* Collective over `local`, and over its like in the other group. Only `leader` reads the bridge. */
int weft_intercomm_create(struct weft_comm *local, int leader, struct weft_bridge bridge,
                          struct weft_comm **made);

int weft_intercomm_merge(struct weft_comm *parent, bool is_high, struct weft_comm **made);
