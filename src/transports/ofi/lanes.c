#include "transports/ofi/lanes.h"

#include "transports/net/remote.h"
#include "util/fatal.h"

#include <stdlib.h>

/* An invitation or a reply, on its way between the base port and the lane's. */
struct note {
    struct weft_port_task task;
    struct weft_route *route; /* the lane's */
    enum weft_frame_kind kind;
    bool has_address;
    char address[WEFT_ADDRESS_BYTES];
};

static void post_note(struct weft_port *port,
                      void (*run)(struct weft_port_task *, struct weft_port *),
                      struct weft_route *route, enum weft_frame_kind kind, const char *address)
{
    struct note *note = weft_allocate(sizeof *note);
    *note = (struct note){.task.run = run, .route = route, .kind = kind, .has_address = address};
    if (address)
        memcpy(note->address, address, sizeof note->address);
    weft_port_post(port, &note->task);
}

/* ---- Inside the base port ---- */

static void send_note(struct weft_port_task *task, struct weft_port *)
{
    struct note *note = weft_container_of(task, struct note, task);
    weft_ofi_pipe_signal(weft_ofi_pipe(weft_route_to(note->route->process, WEFT_BASE_PORT)),
                         note->kind, weft_port_number(note->route->port),
                         note->has_address ? note->address : nullptr);
    free(note);
}

/* ---- Inside the route's port ---- */

static struct weft_ofi_endpoint *equip(struct weft_port *port)
{
    struct weft_ofi_endpoint *endpoint = weft_port_queues(port);
    if (endpoint || atomic_load_explicit(&weft_ofi.endpoints_left, memory_order_relaxed) <= 0 ||
        atomic_fetch_sub_explicit(&weft_ofi.endpoints_left, 1, memory_order_relaxed) <= 0)
        return endpoint;
    char why[WEFT_WHY_BYTES];
    if ((endpoint = weft_ofi_endpoint_open(why, sizeof why)))
        weft_port_equip(port, endpoint);
    return endpoint;
}

static void tell_peer(struct weft_route *route, enum weft_frame_kind kind, const char *address)
{
    post_note(&weft_ofi.network->ports[WEFT_BASE_PORT], send_note, route, kind, address);
}

static void take_note(struct weft_port_task *task, struct weft_port *port)
{
    struct note *note = weft_container_of(task, struct note, task);
    struct weft_route *route = note->route;
    struct weft_ofi_endpoint *endpoint = note->has_address ? equip(port) : nullptr;
    bool is_known = endpoint && weft_ofi_pipe_set_address(weft_ofi_pipe(route), note->address);
    if (note->kind == WEFT_FRAME_INVITATION)
        tell_peer(route, WEFT_FRAME_REPLY, is_known ? endpoint->address : nullptr);
    if (is_known && route->state == WEFT_ROUTE_CONNECTING)
        weft_route_open(route);
    else if (is_known)
        weft_ofi_flush(route); /* the peer may have been quicker, and be owed a PONG */
    else
        weft_route_refuse(route);
    free(note);
}

static void connect_route(struct weft_port_task *task, struct weft_port *port)
{
    struct weft_route *route = weft_container_of(task, struct note, task)->route;
    free(weft_container_of(task, struct note, task));
    if (route->state != WEFT_ROUTE_CONNECTING)
        return;
    struct weft_ofi_endpoint *endpoint = equip(port);
    if (!endpoint)
        weft_route_refuse(route);
    else if (weft_ofi_pipe(route)->address != FI_ADDR_NOTAVAIL)
        weft_route_open(route);
    else if (weft_port_number(port) != WEFT_BASE_PORT)
        tell_peer(route, WEFT_FRAME_INVITATION, endpoint->address);
}

/* As a task, since the caller may be in the middle of filing the route. */
void weft_ofi_connect(struct weft_route *route)
{
    post_note(route->port, connect_route, route, WEFT_FRAME_INVITATION, nullptr);
}

void weft_ofi_take_address(const struct weft_frame *frame, size_t bytes)
{
    struct weft_route *route = weft_route_to(frame->process, frame->port);
    post_note(route->port, take_note, route, frame->kind,
              bytes > sizeof *frame ? frame->body : nullptr);
}
