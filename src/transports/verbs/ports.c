#include "transports/verbs/ports.h"

#include "util/compiler.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The kinds of address, from worst to best. */
enum grade { NO_ADDRESS, ROCE_V1, LINK_LOCAL, GLOBAL_IPV6, IPV4, INFINIBAND };

const uint8_t *weft_verbs_ipv4(const union ibv_gid *gid)
{
    static const uint8_t mapped[12] = {[10] = 0xff, [11] = 0xff};
    return memcmp(gid->raw, mapped, sizeof mapped) == 0 ? gid->raw + sizeof mapped : nullptr;
}

static enum grade grade_of(const struct weft_verbs_address *address)
{
    if (!address)
        return NO_ADDRESS;
    if (address->type != IBV_GID_TYPE_ROCE_V2)
        return address->type == IBV_GID_TYPE_IB ? INFINIBAND : ROCE_V1;
    const uint8_t *ipv4 = weft_verbs_ipv4(&address->gid), *ipv6 = address->gid.raw;
    if (ipv4)
        return ipv4[0] == 169 && ipv4[1] == 254 ? LINK_LOCAL : IPV4;
    return ipv6[0] == 0xfe && (ipv6[1] & 0xc0) == 0x80 ? LINK_LOCAL : GLOBAL_IPV6;
}

struct port_name {
    char text[IBV_SYSFS_NAME_MAX + 8];
};

static struct port_name name_of(const struct weft_verbs_port *port)
{
    struct port_name name;
    snprintf(name.text, sizeof name.text, port->number ? "%s:%d" : "%s", port->device,
             port->number);
    return name;
}

static bool names_port(const char *wanted, const struct weft_verbs_port *port)
{
    return !*wanted || strcmp(wanted, port->device) == 0 || strcmp(wanted, name_of(port).text) == 0;
}

/* Of those that `wanted` allows; null if there is none. */
static const struct weft_verbs_address *best_address(const struct weft_verbs_port *port,
                                                     const char *wanted)
{
    const struct weft_verbs_address *best = nullptr;
    bool any = names_port(wanted, port);
    for (size_t i = 0; i < port->address_count; i++) {
        const struct weft_verbs_address *address = &port->addresses[i];
        if ((any || strcmp(wanted, address->interface) == 0) && grade_of(address) > grade_of(best))
            best = address;
    }
    return best;
}

static bool is_better(const struct weft_verbs_ports *table, struct weft_verbs_choice one,
                      struct weft_verbs_choice other)
{
    if (!other.port || grade_of(one.address) != grade_of(other.address))
        return grade_of(one.address) > grade_of(other.address);
    return strcmp(one.port->device, other.port->device) != 0 &&
           table->distance(one.port->device, table->context) <
               table->distance(other.port->device, table->context);
}

/* ---- Describing ports ---- */

WEFT_PRINTF(3) static void append(char *text, size_t bytes, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, bytes - used, format, arguments);
    va_end(arguments);
}

static const char *condition_of(const struct weft_verbs_port *port)
{
    if (port->defect[0])
        return port->defect;
    switch (port->state) {
    case IBV_PORT_ACTIVE:
        return port->address_count ? "is active" : "is active but has no address";
    case IBV_PORT_INIT:
    case IBV_PORT_ARMED:
        return "waits for a subnet manager";
    default:
        return "is down";
    }
}

static void append_port(char *text, size_t bytes, const struct weft_verbs_port *port)
{
    const struct weft_verbs_address *address = best_address(port, "");
    append(text, bytes, "%s", name_of(port).text);
    if (address && address->interface[0])
        append(text, bytes, " (%s)", address->interface);
    append(text, bytes, " %s", condition_of(port));
}

void weft_verbs_ports_print(const struct weft_verbs_ports *table, FILE *out)
{
    for (size_t i = 0; i < table->count; i++) {
        const struct weft_verbs_port *port = &table->ports[i];
        char line[320] = "";
        append_port(line, sizeof line, port);
        if (!port->defect[0])
            append(line, sizeof line, ": MTU %d, up to %d queue pairs, messages up to %u MiB",
                   port->mtu_bytes, port->most_queue_pairs, port->largest_message >> 20);
        fprintf(out, "    %s\n", line);
    }
}

static void explain(const struct weft_verbs_ports *table, const char *wanted, char *why,
                    size_t bytes)
{
    if (*wanted)
        snprintf(why, bytes, "WEFT_INTERFACE is '%s', which names no usable port", wanted);
    else
        snprintf(why, bytes, "no InfiniBand or RoCE port is usable");
    if (table->count == 0)
        append(why, bytes, ": this machine has no RDMA device");
    for (size_t i = 0; i < table->count; i++) {
        append(why, bytes, i ? ", " : ": ");
        append_port(why, bytes, &table->ports[i]);
    }
}

struct weft_verbs_choice weft_verbs_choose(const struct weft_verbs_ports *table, const char *wanted,
                                           char *why, size_t why_bytes)
{
    struct weft_verbs_choice best = {};
    for (size_t i = 0; i < table->count; i++) {
        const struct weft_verbs_port *port = &table->ports[i];
        struct weft_verbs_choice choice = {port, best_address(port, wanted)};
        if (!port->defect[0] && port->state == IBV_PORT_ACTIVE && is_better(table, choice, best))
            best = choice;
    }
    if (!best.port)
        explain(table, wanted, why, why_bytes);
    return best;
}
