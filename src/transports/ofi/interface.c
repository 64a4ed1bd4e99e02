/* Rank 0 publishes its addresses, the best first. The job takes the first that every process can
 * reach, and each process takes the address from which it did so. To reach one is to be refused by
 * a port that rank 0 has bound and does not listen on.
 *
 * A job on one machine takes the loopback interface, unless WEFT_INTERFACE names another. */
#include "transports/ofi/interface.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "util/compiler.h"
#include "util/settings.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ADDRESSES = 8, KNOCK_MILLISECONDS = 1500 };

/* Processes with the same have the same loopback interface. */
struct machine {
    char boot[40];
    uint64_t network_namespace;
};

struct ip_card {
    struct machine machine;
    int count;
    union weft_ip addresses[MOST_ADDRESSES];
};

static_assert(sizeof(struct ip_card) <= WEFT_CARD_BYTES, "the directory has room for it");

static socklen_t length_of(const struct sockaddr *address)
{
    return address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

static union weft_ip ip_of(const struct sockaddr *address)
{
    union weft_ip ip = {};
    memcpy(&ip, address, length_of(address));
    return ip;
}

bool weft_ip_equal(const struct sockaddr *one, const struct sockaddr *other)
{
    union weft_ip a = ip_of(one), b = ip_of(other);
    if (one->sa_family != other->sa_family)
        return false;
    return one->sa_family == AF_INET ? a.v4.sin_addr.s_addr == b.v4.sin_addr.s_addr
                                     : IN6_ARE_ADDR_EQUAL(&a.v6.sin6_addr, &b.v6.sin6_addr);
}

struct weft_ip_text weft_ip_text(const struct sockaddr *address)
{
    union weft_ip ip = ip_of(address);
    struct weft_ip_text words = {""};
    const void *bits = ip.any.sa_family == AF_INET ? (void *)&ip.v4.sin_addr : &ip.v6.sin6_addr;
    inet_ntop(ip.any.sa_family, bits, words.text, sizeof words.text);
    return words;
}

/* ---- This machine ---- */

static bool has_ip(const struct ifaddrs *entry)
{
    return entry->ifa_addr &&
           (entry->ifa_addr->sa_family == AF_INET || entry->ifa_addr->sa_family == AF_INET6);
}

/* With no name, any interface will do. */
bool weft_interface_has(const char *name, const struct sockaddr *address)
{
    struct ifaddrs *entries = nullptr;
    bool found = false;
    getifaddrs(&entries);
    for (struct ifaddrs *entry = entries; entry && !found; entry = entry->ifa_next)
        found = has_ip(entry) && (!name || strcmp(entry->ifa_name, name) == 0) &&
                weft_ip_equal(entry->ifa_addr, address);
    freeifaddrs(entries);
    return found;
}

/* Returns whether the file could be read. */
static bool read_text(const char *path, char *text, size_t bytes)
{
    memset(text, 0, bytes);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, bytes - 1);
    close(file);
    return length > 0;
}

static struct machine this_machine(void)
{
    struct machine machine = {};
    struct stat status = {};
    read_text("/proc/sys/kernel/random/boot_id", machine.boot, sizeof machine.boot);
    stat("/proc/self/ns/net", &status);
    machine.network_namespace = status.st_ino;
    return machine;
}

/* Zero if the interface has no such attribute. */
static long read_attribute(const char *interface, const char *attribute)
{
    char path[128], text[32];
    snprintf(path, sizeof path, "/sys/class/net/%s/%s", interface, attribute);
    return read_text(path, text, sizeof text) ? strtol(text, nullptr, 10) : 0;
}

static bool is_link_local(const struct sockaddr *address)
{
    union weft_ip ip = ip_of(address);
    return ip.any.sa_family == AF_INET ? ntohl(ip.v4.sin_addr.s_addr) >> 16 == (169 << 8 | 254)
                                       : IN6_IS_ADDR_LINKLOCAL(&ip.v6.sin6_addr);
}

/* Zero if it is of no use. A bridge is most often a container's, but may be all that there is. */
static long merit_of(const struct ifaddrs *entry, bool is_one_machine)
{
    const char *wanted = weft_settings.interface;
    if (!has_ip(entry) || !(entry->ifa_flags & IFF_RUNNING))
        return 0;
    bool is_ipv4 = entry->ifa_addr->sa_family == AF_INET;
    if (wanted[0]
            ? strcmp(entry->ifa_name, wanted) != 0 || (!is_ipv4 && is_link_local(entry->ifa_addr))
            : !(entry->ifa_flags & IFF_LOOPBACK) == is_one_machine ||
                  is_link_local(entry->ifa_addr))
        return 0;
    bool is_bridge = read_attribute(entry->ifa_name, "bridge/priority") > 0;
    long megabits = read_attribute(entry->ifa_name, "speed");
    return 2 * (is_bridge ? 1 : 2 + (megabits > 0 ? megabits : 0)) + is_ipv4;
}

static void list_addresses(struct ip_card *card, bool is_one_machine)
{
    struct ifaddrs *entries = nullptr;
    getifaddrs(&entries);
    for (card->count = 0; card->count < MOST_ADDRESSES; card->count++) {
        struct ifaddrs *best = nullptr;
        long most = 0;
        for (struct ifaddrs *entry = entries; entry; entry = entry->ifa_next) {
            long merit = merit_of(entry, is_one_machine);
            best = merit > most ? entry : best;
            most = merit > most ? merit : most;
        }
        if (!best)
            break;
        card->addresses[card->count] = ip_of(best->ifa_addr);
        best->ifa_flags = 0;
    }
    freeifaddrs(entries);
}

/* ---- Reaching rank 0 ---- */

static int open_socket(const union weft_ip *address)
{
    return socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* Gives the address a port, and returns the socket that keeps it. */
static int take_port(union weft_ip *address)
{
    int door = open_socket(address);
    socklen_t length = length_of(&address->any);
    if (bind(door, &address->any, length) == 0)
        getsockname(door, &address->any, &length);
    return door;
}

/* `from` becomes the address that the kernel routes from. */
static bool knock(const union weft_ip *door, union weft_ip *from)
{
    int caller = open_socket(door), error = 0;
    socklen_t length = sizeof *from, error_length = sizeof error;
    int router = socket(door->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool is_routed = connect(router, &door->any, length_of(&door->any)) == 0 &&
                     getsockname(router, &from->any, &length) == 0;
    if (is_routed && connect(caller, &door->any, length_of(&door->any)) != 0)
        error = errno;
    if (error == EINPROGRESS &&
        TEMP_FAILURE_RETRY(poll(&(struct pollfd){caller, POLLOUT, 0}, 1, KNOCK_MILLISECONDS)) > 0)
        getsockopt(caller, SOL_SOCKET, SO_ERROR, &error, &error_length);
    close(router);
    close(caller);
    return error == ECONNREFUSED;
}

static bool is_beside(const struct ip_card *first)
{
    struct machine machine = this_machine();
    return memcmp(&machine, &first->machine, sizeof machine) == 0;
}

/* An address that this machine has too, such as that of a container bridge, leads nowhere. */
static bool reach(const struct ip_card *first, int index, union weft_ip *from)
{
    const union weft_ip *door = &first->addresses[index];
    *from = *door;
    if (is_beside(first))
        return true;
    const char *wanted = weft_settings.interface;
    return !weft_interface_has(nullptr, &door->any) && knock(door, from) &&
           (!wanted[0] || weft_interface_has(wanted, &from->any));
}

static void explain(const struct ip_card *first, char *why, size_t why_bytes)
{
    int length = snprintf(why, why_bytes,
                          first->count ? "no address of rank 0 can be reached from every node (see "
                                         "WEFT_INTERFACE, and any firewall); it has"
                                       : "rank 0 has no network interface that is up");
    for (int index = 0; index < first->count; index++)
        length += snprintf(why + length, why_bytes - (size_t)length, " %s",
                           weft_ip_text(&first->addresses[index].any).text);
}

bool weft_interface_choose(union weft_ip *address, char *why, size_t why_bytes)
{
    struct ip_card own = {.machine = this_machine()};
    const struct ip_card *first = weft_directory_look_up(WEFT_IP_CARD, 0);
    if (weft_job.rank == 0)
        weft_directory_publish(WEFT_IP_CARD, &own, sizeof own);
    weft_directory_meet(0);
    bool is_one_machine = !weft_directory_meet(!is_beside(first));

    int doors[MOST_ADDRESSES];
    if (weft_job.rank == 0) {
        list_addresses(&own, is_one_machine);
        for (int index = 0; index < own.count; index++)
            doors[index] = take_port(&own.addresses[index]);
        weft_directory_publish(WEFT_IP_CARD, &own, sizeof own);
    }
    weft_directory_meet(0);

    bool found = false;
    for (int index = 0; index < first->count && !found; index++)
        found = !weft_directory_meet(!reach(first, index, address));
    for (int index = 0; index < own.count; index++)
        close(doors[index]);
    if (!found)
        explain(first, why, why_bytes);
    return found;
}
