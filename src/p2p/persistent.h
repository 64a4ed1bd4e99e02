/* Persistent sends and receives. Each start is a fresh transfer with the same arguments. */
#pragma once

#include "p2p/transfer.h"

/* Keeps the communicator and the buffer's layout alive until the request is freed. */
MPI_Request weft_persistent_create(enum weft_mode mode, struct weft_comm *comm,
                                   const struct weft_buffer *buffer, int peer, int tag);
