/* The adapter and port that this process uses, and how others address it. */
#pragma once

#include "transports/verbs/library.h"

#include <stdio.h>

/* What a peer needs to reach a port. */
struct weft_verbs_location {
    union ibv_gid gid;
    uint16_t lid;
    uint8_t mtu; /* an enum ibv_mtu */
};

struct weft_verbs_device {
    struct ibv_context *context;
    struct ibv_device_attr attributes;
    struct ibv_port_attr port_attributes;
    uint8_t port;
    uint8_t gid_index;
    struct weft_verbs_location location;
    char name[IBV_SYSFS_NAME_MAX + 8]; /* as in mlx5_0:1 */
};

/* Loads the library, and opens the port that WEFT_INTERFACE names, or else the active one nearest
 * to this process's CPUs. If it cannot, it writes the reason, as words for the user, into `why`. */
bool weft_verbs_device_open(struct weft_verbs_device *device, char *why, size_t why_bytes);
void weft_verbs_device_close(struct weft_verbs_device *device);

/* A line for each port of this machine, if rdma-core can list them. */
void weft_verbs_devices_print(FILE *out);

/* For an address handle, or for a queue pair's path. */
struct ibv_ah_attr weft_verbs_path(const struct weft_verbs_device *device,
                                   const struct weft_verbs_location *remote);

/* A port as users know it: its LID on InfiniBand, or its IP address. */
struct weft_verbs_location_text {
    char text[64];
};

struct weft_verbs_location_text
weft_verbs_location_text(const struct weft_verbs_location *location);
