/* Finds dead peers that this rank has nothing to send to. Once in each period, every open
 * connection has to acknowledge something. The peer's adapter does that by itself for as long as
 * the process exists; otherwise the probe fails as any send would.
 *
 * It sets no alarm, since a rank in which no thread waits has no use for the answer. */
#pragma once

/* As `check_peers` in struct weft_fabric. */
void weft_probes_send_if_due(void);
