/* The transport between nodes, on any fabric that delivers packets reliably and in order.
 *
 * The engine writes records to a link in this process's memory. A port cuts them into packets, and
 * the peer's port rebuilds the link there. All lanes share the base port, until a link finds itself
 * competing with others, and moves to its lane's own. */
#pragma once

#include "transports/net/fabric.h"
#include "transports/net/hold.h"
#include "transports/transport.h"

extern const struct weft_transport weft_network_transport;

/* What the network needs of the engine. Any thread that is in the network may call these. */
struct weft_network_host {
    struct weft_bell *bell;
    struct weft_pager *pager;
    void (*adopt)(const struct weft_link_reader *reader);
    void (*finish)(uint64_t token);
    void (*fail)(const char *cause);
    enum weft_holding holding;
};

/* Every process calls this, and then tries the same fabrics in the same order. */
void weft_network_start(const struct weft_network_host *host);

/* Starts the fabric if it can, and publishes its card under that number. A peer is reached by the
 * first fabric on which both have the same reach. */
bool weft_network_try(const struct weft_fabric *fabric, int card, struct weft_opening *opening);

/* After that, by every process: whether the fabric connects them all. */
bool weft_network_reaches_all(const struct weft_opening *opening);

/* For the last thread, between polls. True once all that any process has sent has arrived. */
bool weft_network_try_leave(void);
void weft_network_stop(void);

/* In place of those two, outside every port. It waits for the threads that are inside one. Other
 * calls stay safe, but the network never again touches a buffer or calls its host. */
void weft_network_halt(void);

/* Serves the ports that these lanes may use. Returns whether anything got further. */
bool weft_network_poll(uint64_t lanes);

/* For a thread whose poll has found nothing, at least once a second while it waits. Now and then
 * this makes sure that the connected peers are alive; otherwise it only reads a clock. */
void weft_network_check_peers(void);

enum weft_interest { WEFT_WAKE_FOR_NOTHING, WEFT_WAKE_IF_URGENT, WEFT_WAKE_FOR_ANYTHING };

/* As weft_alarm_wait(), on the alarm of the bell or of the pager. Returns whether it got anything
 * further before it slept. */
bool weft_network_wait(struct weft_alarm *alarm, uint32_t seen, int64_t nanoseconds,
                       enum weft_interest interest);
