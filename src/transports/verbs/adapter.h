/* What all of the process's queues stand on. Constant while the transport runs. */
#pragma once

#include "transports/net/fabric.h"
#include "transports/verbs/device.h"

extern struct weft_verbs_adapter {
    struct weft_network *network;
    struct weft_verbs_device device;
    struct ibv_pd *domain;
    struct ibv_comp_channel *events;
    size_t budget; /* of bytes to register: half of ulimit -l, since the queues are locked too */
} weft_adapter;

/* What a process publishes, for others to reach it by. */
struct weft_verbs_card {
    struct weft_verbs_location location;
    uint32_t datagram_queue_pair;
};

const struct weft_verbs_card *weft_adapter_card_of(int process);

/* If it cannot, it writes the reason into `why`. */
bool weft_adapter_open(char why[WEFT_WHY_BYTES]);
void weft_adapter_close(void);

/* Zeroed memory for the adapter to read and write; null on failure, with errno set. */
struct ibv_mr *weft_adapter_allocate(size_t bytes);
void weft_adapter_free(struct ibv_mr *region);

/* As in struct weft_fabric. */
struct weft_region weft_adapter_expose(void *start, size_t bytes, bool writable);
void weft_adapter_withdraw(struct weft_region region);
void weft_adapter_acknowledge_events(void);

/* How many regions have been exposed so far. */
uint64_t weft_adapter_exposures(void);
