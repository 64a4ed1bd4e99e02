/* Buffered sends, and the buffers that hold their copies. A `comm` of null names the buffer of the
 * process. Any thread may call these at any time. */
#pragma once

#include "core/comm.h"

/* `memory` may be MPI_BUFFER_AUTOMATIC. */
int weft_send_buffer_attach(struct weft_comm *comm, void *memory, MPI_Count size);

/* Waits for the messages in it, and returns its memory: none, if no buffer is attached. */
struct weft_buffer weft_send_buffer_detach(struct weft_comm *comm);

/* For the end of a detach or a flush: an error if the network has failed, since any message may
 * then have been lost. */
int weft_send_buffer_check(const struct weft_comm *comm);

/* Both cover the messages that are in the buffer now. */
void weft_send_buffer_flush(struct weft_comm *comm);
MPI_Request weft_send_buffer_start_flush(struct weft_comm *comm);

/* Uses the buffer of `comm` if one is attached, and otherwise that of the process. */
int weft_send_buffered(struct weft_comm *comm, const struct weft_buffer *data, int destination,
                       int tag);

/* In MPI_Finalize, while the engine runs: detaches what the program left attached. */
void weft_send_buffers_stop(void);
