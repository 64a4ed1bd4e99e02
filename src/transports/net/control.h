/* The short packets that two processes exchange beside their links: statuses, pages and tallies.
 *
 * Any thread notes what is owed in an atomic field, and submits the source, which publishes that.
 * A packet is filled in as it leaves, so one serves all who asked until then. */
#pragma once

#include "transports/net/packet.h"

struct weft_control {
    struct weft_source source;
    _Atomic uint64_t statuses; /* a bit for each lane */
    _Atomic bool page;
    _Atomic int64_t page_time;

    /* Tickets for the peer's tallies: drawn by any thread, then asked for, then answered. */
    _Atomic uint64_t drawn, answered;
    uint64_t asked;
    uint64_t answer_owed; /* the peer's last ticket, or zero */

    _Atomic uint64_t their_counts[WEFT_LANES][2];
    struct weft_tally tallies[WEFT_LANES];
};

void weft_control_init(struct weft_control *control, struct weft_route *route);

void weft_control_report(struct weft_control *control, int lane);

/* As in struct weft_transport. */
struct weft_tally *weft_control_tallies_to(int process);
bool weft_control_read_tallies(int process, uint64_t *ticket, uint64_t counts[WEFT_LANES][2]);
void weft_control_page(int process, bool urgent);

/* These two inside the base port. */
void weft_control_take_query(struct weft_control *control, const struct weft_packet *packet);
void weft_control_take_tallies(struct weft_control *control, const struct weft_packet *packet);
