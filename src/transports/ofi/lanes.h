/* Gives a lane's own port an endpoint, and a route there its peer's address.
 *
 * The side that wants the route invites the other, through the base port. That one opens its
 * endpoint if it can afford to, and replies. Two invitations that cross each serve as a reply. */
#pragma once

#include "transports/ofi/pipe.h"

/* As in struct weft_fabric. */
void weft_ofi_connect(struct weft_route *route);

/* Inside the base port, for an invitation or a reply. */
void weft_ofi_take_address(const struct weft_frame *frame, size_t bytes);
