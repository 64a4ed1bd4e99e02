/* A whole fabric, with only the operations that are required. docs/writing-a-transport.md goes
 * through it, and tests/conformance/example.c runs it. It is not part of the library.
 *
 * Each process listens on a Unix socket of type SOCK_SEQPACKET, which keeps packets whole and in
 * order. A route is a connection to the peer's listener, and carries packets one way. Only the base
 * port is equipped, and one thread at a time is inside it, so nothing here needs a lock. */
#include "transports/net/packet.h"
#include "util/fatal.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>

#define SOCKET_TYPE (SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC)

enum { UNKNOWN_PROCESS = -1 };

/* What a card holds for the peers. */
struct address {
    struct sockaddr_un name;
    socklen_t length;
};

static_assert(sizeof(struct address) <= WEFT_ADDRESS_BYTES, "a card has room for it");

/* One end of a connection. */
struct channel {
    struct weft_link link;
    int socket;
    int process; /* the peer; a receiving end learns it from the first packet */

    /* Of a sending end, while the socket has no room for `packet`. */
    size_t unsent_bytes;
    struct weft_receipt *receipt;

    alignas(struct weft_packet) char packet[WEFT_PACKET_BYTES];
};

static struct {
    struct weft_network *network;
    int listener;
    int events; /* of the listener, the receiving ends, and the sending ends that wait for room */
    struct weft_link *channels;
} sockets;

/* ---- Channels ---- */

static struct channel *open_channel(int socket, int process)
{
    struct channel *channel = weft_allocate_zeroed(1, sizeof *channel);
    channel->socket = socket;
    channel->process = process;
    weft_chain_append(&sockets.channels, &channel->link);
    return channel;
}

static void close_channel(struct channel *channel)
{
    weft_chain_remove(&sockets.channels, &channel->link);
    close(channel->socket);
    free(channel);
}

/* The listener has no channel. */
static void watch(int socket, uint32_t events, struct channel *channel)
{
    struct epoll_event event = {.events = events, .data.ptr = channel};
    if (epoll_ctl(sockets.events, EPOLL_CTL_ADD, socket, &event) != 0)
        weft_fatal("cannot watch a socket: %s", strerror(errno));
}

static void unwatch(const struct channel *channel)
{
    epoll_ctl(sockets.events, EPOLL_CTL_DEL, channel->socket, nullptr);
}

static void lose(const struct channel *channel, const char *why)
{
    if (channel->process != UNKNOWN_PROCESS)
        weft_network_fail(sockets.network, channel->process, "lost its connection to", why);
}

/* ---- Starting and stopping ---- */

/* Returns the socket, or -1. Given no name, the kernel makes one up: see unix(7). */
static int listen_anywhere(struct address *address, char why[WEFT_WHY_BYTES])
{
    *address = (struct address){.name.sun_family = AF_UNIX, .length = sizeof address->name};
    struct sockaddr *name = (struct sockaddr *)&address->name;
    int listener = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (listener >= 0 && bind(listener, name, sizeof name->sa_family) == 0 &&
        getsockname(listener, name, &address->length) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    snprintf(why, WEFT_WHY_BYTES, "no Unix socket can listen: %s", strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

static void survey(FILE *out)
{
    struct address address;
    char why[WEFT_WHY_BYTES];
    int listener = listen_anywhere(&address, why);
    if (listener < 0) {
        fprintf(out, "    Cannot start: %s.\n", why);
        return;
    }
    fputs("    Can start, and reaches only this machine.\n", out);
    close(listener);
}

static bool start(struct weft_network *network, struct weft_opening *opening)
{
    struct address address;
    sockets.listener = listen_anywhere(&address, opening->why);
    if (sockets.listener < 0)
        return false;
    sockets.network = network;
    sockets.events = epoll_create1(EPOLL_CLOEXEC);
    watch(sockets.listener, EPOLLIN, nullptr);
    weft_port_equip(&network->ports[WEFT_BASE_PORT], &sockets);

    struct weft_card *card = &opening->card;
    card->reach = 1; /* all ranks are taken to be on this machine */
    snprintf(card->device, sizeof card->device, "Unix sockets");
    snprintf(card->location, sizeof card->location, "@%.5s", address.name.sun_path + 1);
    memcpy(card->address, &address, sizeof address);
    /* The descriptor is readable for as long as a poll has work, so it needs no arming. */
    opening->traits =
        (struct weft_fabric_traits){.descriptor = sockets.events, .wants_coalescing = true};
    return true;
}

static void stop(void)
{
    weft_chain_for_each(link, sockets.channels)
        close_channel(weft_container_of(link, struct channel, link));
    close(sockets.listener);
    close(sockets.events);
}

/* The kernel touches this process's memory only during a call. */
static void halt(void)
{
}

/* ---- Sending ---- */

/* To a Unix socket, a connection is made or refused at once. */
static void connect_route(struct weft_route *route)
{
    if (weft_port_number(route->port) != WEFT_BASE_PORT) {
        weft_route_refuse(route);
        return;
    }
    struct address address;
    memcpy(&address, weft_network_card(sockets.network, route->process)->address, sizeof address);
    struct channel *channel = open_channel(socket(AF_UNIX, SOCKET_TYPE, 0), route->process);
    if (channel->socket < 0 ||
        connect(channel->socket, (struct sockaddr *)&address.name, address.length) != 0) {
        weft_network_fail(sockets.network, route->process, "cannot connect to", strerror(errno));
        return;
    }
    route->connection = channel;
    weft_route_open(route);
}

/* A packet that the kernel has taken is in the peer's socket, which counts as acknowledged. */
static void transmit(struct channel *channel)
{
    if (send(channel->socket, channel->packet, channel->unsent_bytes, MSG_NOSIGNAL) >= 0) {
        channel->unsent_bytes = 0;
        if (channel->receipt)
            channel->receipt->run(channel->receipt);
    } else if (errno == EAGAIN) {
        watch(channel->socket, EPOLLOUT, channel);
    } else {
        lose(channel, strerror(errno));
    }
}

static void *reserve(struct weft_route *route)
{
    struct channel *channel = route->connection;
    return channel->unsent_bytes ? nullptr : channel->packet;
}

static void send_packet(struct weft_route *route, size_t bytes, bool urgent,
                        struct weft_receipt *receipt)
{
    (void)urgent; /* every packet wakes a sleeper */
    struct channel *channel = route->connection;
    channel->unsent_bytes = bytes;
    channel->receipt = receipt;
    transmit(channel);
}

/* Nothing is held back for it. */
static void flush(struct weft_route *)
{
}

static bool settle(struct weft_route *route)
{
    const struct channel *channel = route->connection;
    return !channel || !channel->unsent_bytes;
}

/* ---- Polling. Each of these returns how much it has dealt with. ---- */

static int receive(struct weft_port *port, struct channel *channel)
{
    const struct weft_packet *packet = (const struct weft_packet *)channel->packet;
    for (int count = 0; count < WEFT_POLL_BATCH; count++) {
        ssize_t bytes = recv(channel->socket, channel->packet, sizeof channel->packet, MSG_TRUNC);
        if (bytes < 0 && errno == EAGAIN)
            return count;
        if (bytes <= 0 || !weft_packet_is_well_formed(packet, (size_t)bytes)) {
            lose(channel, bytes < 0 ? strerror(errno) : bytes ? "a bad packet came" : "it hung up");
            unwatch(channel);
            close_channel(channel);
            return count + 1;
        }
        channel->process = packet->process;
        weft_packet_receive(port, packet, (size_t)bytes);
    }
    return WEFT_POLL_BATCH;
}

/* Packets name places in memory, and anybody on the machine may connect. */
static bool is_same_user(int socket)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           peer.uid == geteuid();
}

static int accept_callers(struct weft_port *port)
{
    int count = 0;
    for (int socket; (socket = accept4(sockets.listener, nullptr, nullptr,
                                       SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
        if (!is_same_user(socket)) {
            close(socket);
            continue;
        }
        struct channel *channel = open_channel(socket, UNKNOWN_PROCESS);
        watch(socket, EPOLLIN, channel);
        count += receive(port, channel);
    }
    if (errno != EAGAIN)
        weft_fatal("cannot accept a connection: %s", strerror(errno));
    return count;
}

/* This counts, so that the port tries its stalled routes again. */
static int resume(struct channel *channel)
{
    unwatch(channel);
    transmit(channel);
    return 1;
}

static int poll_port(struct weft_port *port)
{
    struct epoll_event events[WEFT_POLL_BATCH];
    int ready = epoll_wait(sockets.events, events, WEFT_POLL_BATCH, 0), count = 0;
    for (int index = 0; index < ready; index++) {
        struct channel *channel = events[index].data.ptr;
        if (!channel)
            count += accept_callers(port);
        else
            count += channel->unsent_bytes ? resume(channel) : receive(port, channel);
    }
    return count;
}

const struct weft_fabric unix_socket_fabric = {
    .survey = survey,
    .start = start,
    .stop = stop,
    .halt = halt,
    .connect = connect_route,
    .reserve = reserve,
    .send = send_packet,
    .flush = flush,
    .settle = settle,
    .poll = poll_port,
};
