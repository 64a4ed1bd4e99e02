/* A send and a receive under one request, whose status is the receive's. */
#pragma once

#include "core/comm.h"

struct weft_exchange_side {
    struct weft_buffer buffer;
    int peer;
    int tag;
};

MPI_Request weft_exchange_start(struct weft_comm *comm, const struct weft_exchange_side *out,
                                const struct weft_exchange_side *in);

/* The two sides have the same buffer, so this sends a copy. */
int weft_exchange_start_replacing(struct weft_comm *comm, const struct weft_exchange_side *out,
                                  const struct weft_exchange_side *in, MPI_Request *handle);
