#include "transports/alarm.h"

#include "util/fatal.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The kernel names a socket by a null byte and five digits, in no file system: see unix(7). */
enum { NAME_BYTES = 6 };

enum { MOST_DESCRIPTORS = 8 };

/* Either of this process's sockets. If one process of a node has them, all do. */
static int sender = -1;

static int open_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static bool send_to(int from, uint64_t name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, &name, NAME_BYTES);
    return sendto(from, "", 0, 0, (struct sockaddr *)&address,
                  offsetof(struct sockaddr_un, sun_path) + NAME_BYTES) == 0;
}

void weft_alarm_sound(struct weft_alarm *alarm)
{
    atomic_fetch_add(&alarm->count, 1);
    /* Relaxed: it was set before the sleeper gave anybody a reason to call. */
    uint64_t name = atomic_load_explicit(&alarm->socket_name, memory_order_relaxed);
    if (!name) {
        weft_futex_wake(&alarm->count);
    } else if (!send_to(sender, name)) {
        /* Unread datagrams count against their sender. If the sleeper's socket is the full one, it
         * will wake anyway. */
        int fresh = open_socket();
        send_to(fresh, name);
        close(fresh);
    }
}

void weft_alarm_open_socket(struct weft_alarm *alarm)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t length = sizeof address;
    sender = alarm->socket = open_socket();
    if (alarm->socket < 0 ||
        bind(alarm->socket, (struct sockaddr *)&address, sizeof address.sun_family) != 0 ||
        getsockname(alarm->socket, (struct sockaddr *)&address, &length) != 0)
        weft_fatal("cannot make a socket to wake sleeping threads by: %s", strerror(errno));
    uint64_t name = 0;
    memcpy(&name, address.sun_path, NAME_BYTES);
    atomic_store(&alarm->socket_name, name);
}

void weft_alarm_close_socket(struct weft_alarm *alarm)
{
    close(alarm->socket);
    sender = -1;
}

unsigned weft_alarm_wait_with(struct weft_alarm *alarm, uint32_t seen, int64_t nanoseconds,
                              const int descriptors[], size_t count)
{
    /* An earlier sounding has changed the count, and a later one leaves its datagram. */
    while (recv(alarm->socket, nullptr, 0, 0) == 0)
        continue;
    if (weft_alarm_count(alarm) != seen)
        return 0;
    struct pollfd watched[MOST_DESCRIPTORS + 1];
    assert(count <= MOST_DESCRIPTORS);
    for (size_t index = 0; index <= count; index++)
        watched[index] =
            (struct pollfd){index < count ? descriptors[index] : alarm->socket, POLLIN, 0};
    struct timespec limit = {nanoseconds / WEFT_SECOND, nanoseconds % WEFT_SECOND};
    ppoll(watched, count + 1, &limit, nullptr);
    unsigned readable = 0;
    for (size_t index = 0; index < count; index++)
        readable |= (unsigned)(watched[index].revents != 0) << index;
    return readable;
}
