/* The IP address by which a process and the job's other nodes reach each other. */
#pragma once

#include <netinet/in.h>
#include <stddef.h>

union weft_ip {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* By every process. If it finds no address, it writes the reason into `why`. */
bool weft_interface_choose(union weft_ip *address, char *why, size_t why_bytes);

bool weft_interface_has(const char *name, const struct sockaddr *address);

/* These two ignore the port. */
bool weft_ip_equal(const struct sockaddr *one, const struct sockaddr *other);

struct weft_ip_text {
    char text[INET6_ADDRSTRLEN];
};

struct weft_ip_text weft_ip_text(const struct sockaddr *address);
