#include "transports/verbs/device.h"

#include "transports/verbs/ports.h"
#include "util/fatal.h"
#include "util/settings.h"
#include "util/topology.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ADDRESSES = UINT8_MAX + 1, /* a path names its source by one byte */
    HOP_LIMIT = 64,
};

static bool is_roce(const struct ibv_port_attr *port)
{
    return port->link_layer == IBV_LINK_LAYER_ETHERNET;
}

/* Returns 0 or an error number. */
static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attributes)
{
    *attributes = (struct ibv_port_attr){};
    return weft_ibv.query_port(context, port, (struct _compat_ibv_port_attr *)attributes);
}

/* ---- The table of ports ---- */

static struct weft_verbs_port *add_port(struct weft_verbs_ports *table,
                                        const struct ibv_device *device, uint8_t number)
{
    table->ports = weft_make_room(table->ports, table->count, sizeof *table->ports);
    struct weft_verbs_port *port = &table->ports[table->count++];
    *port = (struct weft_verbs_port){.number = number};
    memcpy(port->device, device->name, sizeof port->device);
    return port;
}

static void note_defect(struct weft_verbs_port *port, const char *what, int error)
{
    snprintf(port->defect, sizeof port->defect, "%s (%s)", what, strerror(error));
}

static void survey_port(struct weft_verbs_port *port, struct ibv_context *context,
                        const struct ibv_device_attr *limits)
{
    struct ibv_port_attr attributes;
    int error = query_port(context, port->number, &attributes);
    if (error) {
        note_defect(port, "cannot be queried", error);
        return;
    }
    port->state = attributes.state;
    port->mtu_bytes = 256 << attributes.active_mtu >> IBV_MTU_256;
    port->most_queue_pairs = limits->max_qp;
    port->largest_message = attributes.max_msg_sz;
    /* An InfiniBand port's own GID is its first. A RoCE port's table may have gaps. */
    size_t slots = is_roce(&attributes) ? weft_min(attributes.gid_tbl_len, MOST_ADDRESSES) : 1;
    for (size_t index = 0; index < slots; index++) {
        struct ibv_gid_entry entry;
        if (weft_ibv.query_gid_ex(context, port->number, index, &entry, 0, sizeof entry) != 0)
            continue;
        struct weft_verbs_address address = {
            .gid = entry.gid, .type = entry.gid_type, .index = (uint8_t)index};
        if (entry.ndev_ifindex && !if_indextoname(entry.ndev_ifindex, address.interface))
            address.interface[0] = '\0';
        port->addresses = weft_make_room(port->addresses, port->address_count, sizeof address);
        port->addresses[port->address_count++] = address;
    }
}

static void survey_device(struct weft_verbs_ports *table, struct ibv_device *device)
{
    /* iWARP and the rest lack either datagrams or reliable connections. */
    if (device->transport_type != IBV_TRANSPORT_IB) {
        strcpy(add_port(table, device, 0)->defect, "is neither InfiniBand nor RoCE");
        return;
    }
    struct ibv_context *context = weft_ibv.open_device(device);
    if (!context) {
        int error = errno;
        note_defect(add_port(table, device, 0), "cannot be opened", error);
        return;
    }
    struct ibv_device_attr attributes;
    int error = weft_ibv.query_device(context, &attributes);
    if (error)
        note_defect(add_port(table, device, 0), "cannot be queried", error);
    else if (attributes.max_srq == 0)
        strcpy(add_port(table, device, 0)->defect, "has no shared receive queues");
    else
        for (int number = 1; number <= attributes.phys_port_cnt; number++)
            survey_port(add_port(table, device, (uint8_t)number), context, &attributes);
    weft_ibv.close_device(context);
}

static void free_table(struct weft_verbs_ports *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->ports[i].addresses);
    free(table->ports);
}

void weft_verbs_devices_print(FILE *out)
{
    int count = 0;
    struct ibv_device **list = weft_ibv_load() ? nullptr : weft_ibv.get_device_list(&count);
    if (!list)
        return;
    struct weft_verbs_ports table = {};
    for (int i = 0; i < count; i++)
        survey_device(&table, list[i]);
    weft_verbs_ports_print(&table, out);
    free_table(&table);
    weft_ibv.free_device_list(list);
}

/* `context` points to the topology, which the first call loads. */
static int distance_to(const char *device, void *context)
{
    hwloc_topology_t *topology = context;
    if (!*topology)
        *topology = weft_topology_load("the choice of a network adapter");
    hwloc_obj_t adapter = nullptr;
    do
        adapter = weft_topology_next_adapter(*topology, adapter);
    while (adapter && strcmp(adapter->name, device) != 0);

    int distance = INT_MAX; /* of a device in software, which hwloc may not list */
    hwloc_bitmap_t binding = hwloc_bitmap_alloc();
    if (adapter && binding && hwloc_get_cpubind(*topology, binding, HWLOC_CPUBIND_PROCESS) == 0)
        distance = weft_topology_distance(adapter, binding);
    hwloc_bitmap_free(binding);
    return distance;
}

/* ---- Opening ---- */

static bool open_choice(struct weft_verbs_device *device, struct ibv_device **list,
                        struct weft_verbs_choice choice, char *why, size_t why_bytes)
{
    while (strcmp((*list)->name, choice.port->device) != 0)
        list++;
    *device =
        (struct weft_verbs_device){.port = choice.port->number, .gid_index = choice.address->index};
    snprintf(device->name, sizeof device->name, "%s:%d", choice.port->device, device->port);
    device->context = weft_ibv.open_device(*list);
    int error =
        device->context ? weft_ibv.query_device(device->context, &device->attributes) : errno;
    if (device->context && !error)
        error = query_port(device->context, device->port, &device->port_attributes);
    if (!device->context || error) {
        snprintf(why, why_bytes, "%s cannot be opened: %s", device->name, strerror(error));
        weft_verbs_device_close(device);
        return false;
    }
    device->location.gid = choice.address->gid;
    device->location.lid = is_roce(&device->port_attributes) ? 0 : device->port_attributes.lid;
    device->location.mtu = (uint8_t)device->port_attributes.active_mtu;
    return true;
}

bool weft_verbs_device_open(struct weft_verbs_device *device, char *why, size_t why_bytes)
{
    const char *failure = weft_ibv_load();
    if (failure) {
        snprintf(why, why_bytes, "%s", failure);
        return false;
    }
    int count = 0;
    struct ibv_device **list = weft_ibv.get_device_list(&count);
    if (!list) {
        snprintf(why, why_bytes, "the RDMA devices cannot be listed: %s",
                 errno == ENOSYS ? "the kernel has no RDMA driver loaded" : strerror(errno));
        return false;
    }
    hwloc_topology_t topology = nullptr;
    struct weft_verbs_ports table = {.distance = distance_to, .context = &topology};
    for (int i = 0; i < count; i++)
        survey_device(&table, list[i]);
    struct weft_verbs_choice choice =
        weft_verbs_choose(&table, weft_settings.interface, why, why_bytes);
    bool opened = choice.port && open_choice(device, list, choice, why, why_bytes);
    if (topology)
        hwloc_topology_destroy(topology);
    free_table(&table);
    weft_ibv.free_device_list(list);
    return opened;
}

void weft_verbs_device_close(struct weft_verbs_device *device)
{
    if (device->context)
        weft_ibv.close_device(device->context);
    device->context = nullptr;
}

/* ---- Addressing ---- */

struct ibv_ah_attr weft_verbs_path(const struct weft_verbs_device *device,
                                   const struct weft_verbs_location *remote)
{
    struct ibv_ah_attr path = {.dlid = remote->lid, .port_num = device->port};
    /* Some virtual InfiniBand ports share a LID, and ask for the global header for that reason. */
    path.is_global = is_roce(&device->port_attributes) ||
                     (device->port_attributes.flags & IBV_QPF_GRH_REQUIRED) ||
                     remote->gid.global.subnet_prefix != device->location.gid.global.subnet_prefix;
    if (path.is_global)
        path.grh = (struct ibv_global_route){
            .dgid = remote->gid, .sgid_index = device->gid_index, .hop_limit = HOP_LIMIT};
    return path;
}

struct weft_verbs_location_text weft_verbs_location_text(const struct weft_verbs_location *location)
{
    struct weft_verbs_location_text words;
    const uint8_t *ipv4 = weft_verbs_ipv4(&location->gid);
    if (location->lid)
        snprintf(words.text, sizeof words.text, "LID %d", location->lid);
    else if (ipv4)
        inet_ntop(AF_INET, ipv4, words.text, sizeof words.text);
    else
        inet_ntop(AF_INET6, location->gid.raw, words.text, sizeof words.text);
    return words;
}
