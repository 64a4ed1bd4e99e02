/* ranks: 1 */
/* guest: no */
/* Choosing and addressing a port, on made-up tables: InfiniBand cannot be emulated. */
#include "../support/check.h"

#include "transports/verbs/device.h"
#include "transports/verbs/ports.h"

#include <arpa/inet.h>
#include <string.h>

#define IB IBV_GID_TYPE_IB
#define V1 IBV_GID_TYPE_ROCE_V1
#define V2 IBV_GID_TYPE_ROCE_V2

static struct weft_verbs_port ports[8];
static struct weft_verbs_address addresses[8][8];
static struct weft_verbs_ports table;
static int distances_asked;
static char why[512];

static union ibv_gid gid(const char *text)
{
    union ibv_gid gid;
    CHECK(inet_pton(AF_INET6, text, gid.raw) == 1);
    return gid;
}

static int distance(const char *device, void *)
{
    distances_asked++;
    return strncmp(device, "near", 4) != 0;
}

static void clear(void)
{
    table = (struct weft_verbs_ports){.ports = ports, .distance = distance};
    distances_asked = 0;
}

static struct weft_verbs_port *add_port(const char *device, int number, enum ibv_port_state state)
{
    struct weft_verbs_port *port = &ports[table.count];
    *port = (struct weft_verbs_port){
        .number = number, .state = state, .addresses = addresses[table.count++]};
    snprintf(port->device, sizeof port->device, "%s", device);
    return port;
}

/* To the newest port. */
static void add_address(int index, enum ibv_gid_type type, const char *text, const char *interface)
{
    struct weft_verbs_port *port = &ports[table.count - 1];
    struct weft_verbs_address *address = &port->addresses[port->address_count++];
    *address = (struct weft_verbs_address){.gid = gid(text), .type = type, .index = index};
    snprintf(address->interface, sizeof address->interface, "%s", interface);
}

static void add_infiniband(const char *device, int number, enum ibv_port_state state)
{
    add_port(device, number, state);
    add_address(0, IB, "fe80::1", "");
}

static bool chooses(const char *wanted, int port, int gid_index)
{
    struct weft_verbs_choice choice = weft_verbs_choose(&table, wanted, why, sizeof why);
    return choice.port == &ports[port] && choice.address->index == gid_index;
}

static bool refuses(const char *wanted, const char *reason)
{
    return !weft_verbs_choose(&table, wanted, why, sizeof why).port && strstr(why, reason);
}

static void check_the_order_of_addresses(void)
{
    clear();
    add_port("roce", 1, IBV_PORT_ACTIVE);
    CHECK(refuses("", "roce:1 is active but has no address"));
    add_address(0, V1, "::ffff:192.0.2.1", "eth2");
    CHECK(chooses("", 0, 0));
    add_address(1, V2, "fe80::1", "eth2");
    add_address(2, V2, "::ffff:169.254.0.1", "eth2");
    CHECK(chooses("", 0, 1));
    add_address(5, V2, "2001:db8::1", "eth2");
    CHECK(chooses("", 0, 5));
    add_address(7, V2, "::ffff:192.0.2.1", "eth2");
    add_address(8, V2, "2001:db8:7::1", "eth2.7");
    add_address(9, V2, "::ffff:198.51.100.1", "eth2.9");
    CHECK(chooses("", 0, 7) && chooses("roce", 0, 7) && chooses("eth2", 0, 7));
    CHECK(chooses("eth2.7", 0, 8) && chooses("eth2.9", 0, 9));
}

static void check_nearness(void)
{
    clear();
    add_infiniband("near_0", 1, IBV_PORT_DOWN);
    add_infiniband("far_0", 1, IBV_PORT_ACTIVE);
    add_infiniband("far_0", 2, IBV_PORT_ACTIVE);
    CHECK(chooses("", 1, 0) && distances_asked == 0);
    add_infiniband("far_1", 1, IBV_PORT_ACTIVE);
    CHECK(chooses("", 1, 0));
    add_port("near_roce", 1, IBV_PORT_ACTIVE);
    add_address(3, V2, "::ffff:192.0.2.1", "eth0");
    CHECK(chooses("", 1, 0) && chooses("eth0", 4, 3));
    add_infiniband("near_1", 1, IBV_PORT_ACTIVE);
    add_infiniband("near_2", 1, IBV_PORT_ACTIVE);
    CHECK(chooses("", 5, 0));
    distances_asked = 0;
    CHECK(chooses("far_0", 1, 0) && chooses("far_0:2", 2, 0) && distances_asked == 0);
}

static void check_refusals(void)
{
    clear();
    CHECK(refuses("", "no InfiniBand or RoCE port is usable: this machine has no RDMA device"));
    add_infiniband("mlx5_0", 1, IBV_PORT_INIT);
    add_port("mlx5_1", 1, IBV_PORT_DOWN);
    add_address(3, V2, "::ffff:192.0.2.1", "eth2");
    strcpy(add_port("siw0", 0, IBV_PORT_ACTIVE)->defect, "is odd");
    CHECK(
        refuses("", ": mlx5_0:1 waits for a subnet manager, mlx5_1:1 (eth2) is down, siw0 is odd"));
    add_infiniband("mlx5_10", 1, IBV_PORT_ACTIVE);
    CHECK(refuses("eth2", "WEFT_INTERFACE is 'eth2', which names no usable port: mlx5_0:1 waits"));
    const char *bad[] = {"mlx5_1", "mlx5", "mlx5_10:2", "mlx5_10:", "MLX5_10", "siw0", ":1"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK(refuses(bad[i], ", mlx5_10:1 is active"));
    char little[8];
    CHECK(!weft_verbs_choose(&table, "x", little, sizeof little).port && strlen(little) == 7);
}

static void check_paths(void)
{
    struct weft_verbs_device device = {.port = 2, .location = {gid("fe80::1"), .lid = 4}};
    device.port_attributes.link_layer = IBV_LINK_LAYER_INFINIBAND;
    struct weft_verbs_location near = {gid("fe80::2"), .lid = 9}, far = {gid("fec0::2"), .lid = 9};
    struct ibv_ah_attr path = weft_verbs_path(&device, &near);
    CHECK(path.dlid == 9 && path.port_num == 2 && !path.is_global);
    path = weft_verbs_path(&device, &far);
    CHECK(path.dlid == 9 && path.is_global && path.grh.hop_limit > 1);
    CHECK(memcmp(path.grh.dgid.raw, far.gid.raw, sizeof far.gid) == 0);
    device.port_attributes.flags = IBV_QPF_GRH_REQUIRED;
    CHECK(weft_verbs_path(&device, &near).is_global);

    struct weft_verbs_location four = {.gid = gid("::ffff:192.0.2.7")};
    struct weft_verbs_location six = {.gid = gid("2001:db8::7")};
    device = (struct weft_verbs_device){.port = 1, .gid_index = 3, .location = four};
    device.port_attributes.link_layer = IBV_LINK_LAYER_ETHERNET;
    path = weft_verbs_path(&device, &four);
    CHECK(path.is_global && path.grh.sgid_index == 3);

    CHECK(strcmp(weft_verbs_location_text(&near).text, "LID 9") == 0);
    CHECK(strcmp(weft_verbs_location_text(&four).text, "192.0.2.7") == 0);
    CHECK(strcmp(weft_verbs_location_text(&six).text, "2001:db8::7") == 0);
}

int main(void)
{
    check_the_order_of_addresses();
    check_nearness();
    check_refusals();
    check_paths();
    return 0;
}
