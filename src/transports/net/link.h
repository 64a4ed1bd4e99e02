/* The two ends of a link across the network. Each is a chain of windows in private memory, and a
 * record has the same offset in both, so it keeps its alignment. The writer may be only so many
 * windows ahead of the reader, which bounds the memory at both ends. */
#pragma once

#include "transports/net/packet.h"

struct weft_remote;

enum { WEFT_WINDOW_CREDITS = 8 };

struct weft_window {
    struct weft_window *next; /* published by the record that ends this one */
    ck_stack_entry_t entry;   /* while it is spare */
    alignas(WEFT_CACHE_LINE) char records[];
};

/* The room for records, on a network whose packets have that payload. */
static inline size_t weft_window_bytes(size_t payload)
{
    return 2 * (payload + WEFT_RECORD_OVERHEAD);
}

struct weft_window *weft_window_allocate(const struct weft_network *network);

/* Frees the windows from `first` on. */
void weft_windows_free(struct weft_window *first);

/* ---- The sending end ---- */

void weft_outbound_connect(struct weft_link_writer *writer, int process, int lane);
bool weft_outbound_refill(struct weft_link_writer *writer, size_t span);
void weft_outbound_notify(struct weft_link_writer *writer, int lane, bool may_linger);

/* Inside the base port. */
void weft_outbound_take_status(struct weft_remote *remote, const struct weft_packet *packet);

/* These two for the last thread. */
bool weft_outbound_is_moving(struct weft_remote *remote, int lane);
void weft_outbound_free(struct weft_remote *remote, int lane);

/* ---- The receiving end ---- */

void weft_inbound_advance(struct weft_link_reader *reader);
void weft_inbound_throttle(const struct weft_link_reader *reader, bool on);

void weft_inbound_append(struct weft_port *port, struct weft_remote *remote,
                         const struct weft_packet *packet, size_t bytes);

/* These two inside the base port. */
void weft_inbound_confirm_move(struct weft_remote *remote, int lane);
void weft_inbound_describe(struct weft_remote *remote, struct weft_packet *status);

/* These two for the last thread. */
void weft_inbound_free(struct weft_remote *remote, int lane);
void weft_inbound_free_spares(struct weft_port *port);
