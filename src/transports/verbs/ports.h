/* The choice of a port and of its address, from tables that describe them. It touches no device. */
#pragma once

#include <infiniband/verbs.h>
#include <net/if.h>
#include <stdio.h>

struct weft_verbs_address {
    union ibv_gid gid;
    enum ibv_gid_type type;
    uint8_t index;
    char interface[IF_NAMESIZE]; /* on RoCE; one port has several if it has VLANs */
};

struct weft_verbs_port {
    char device[IBV_SYSFS_NAME_MAX];
    uint8_t number;  /* 0 for a whole device that has a defect */
    char defect[96]; /* why it cannot be used in any state, or empty */
    enum ibv_port_state state;
    struct weft_verbs_address *addresses;
    size_t address_count;
    int mtu_bytes, most_queue_pairs; /* zero with a defect */
    uint32_t largest_message;
};

struct weft_verbs_ports {
    struct weft_verbs_port *ports;
    size_t count;
    /* How far a device is from this process. Asked only where that decides between devices. */
    int (*distance)(const char *device, void *context);
    void *context;
};

struct weft_verbs_choice {
    const struct weft_verbs_port *port; /* null if none will do */
    const struct weft_verbs_address *address;
};

/* Of the active ports that `wanted` names (WEFT_INTERFACE; empty names all), those with the best
 * kind of address; of those the nearest; of those the first. The kind comes first so that all ranks
 * of a node choose the same network. With no port, it explains in `why`, and lists those there are.
 */
struct weft_verbs_choice weft_verbs_choose(const struct weft_verbs_ports *table, const char *wanted,
                                           char *why, size_t why_bytes);

/* A line for each port, with its limits. */
void weft_verbs_ports_print(const struct weft_verbs_ports *table, FILE *out);

/* The four bytes of the IPv4 address that a GID stands for, or null. */
const uint8_t *weft_verbs_ipv4(const union ibv_gid *gid);
