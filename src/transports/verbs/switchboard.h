/* Joins the connection manager to the ports. The manager's owner is whoever is inside the base
 * port. The two sides never call each other, but post tasks, which a port runs in order. */
#pragma once

#include "transports/verbs/connection.h"

void weft_switchboard_start(void);

/* For the last thread, or inside every port. Destroys every connection. */
void weft_switchboard_stop(void);

/* From any thread; as in struct weft_fabric. */
int64_t weft_switchboard_deadline(void);

/* ---- Inside the base port ---- */

void weft_switchboard_take_datagram(const void *datagram, size_t bytes);
void weft_switchboard_keep_time(void);

/* ---- Inside the route's port ---- */

void weft_switchboard_connect(struct weft_route *route);

/* After anything that may have ended the route's draining. */
void weft_switchboard_check_drained(struct weft_route *route);
