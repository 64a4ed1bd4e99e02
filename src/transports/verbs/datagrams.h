/* The unreliable queue pair on which connections are arranged. It completes on the base port's
 * queue, and belongs to whoever is inside that port. */
#pragma once

#include "transports/verbs/queues.h"

enum { WEFT_DATAGRAM_SLOTS = 256 }; /* at most, each way */

/* The first comes before the base port takes its share of locked memory. */
void weft_datagrams_prepare(void);
/* Returns the queue pair's number. */
uint32_t weft_datagrams_start(struct ibv_cq *completions);
void weft_datagrams_stop(void);

/* Drops it if it cannot be sent at once. */
void weft_datagram_send(const struct weft_verbs_card *card, const void *datagram, size_t bytes);

void weft_datagram_complete_send(const struct ibv_wc *completion);
void weft_datagram_complete_receive(const struct ibv_wc *completion,
                                    void (*deliver)(const void *datagram, size_t bytes));
