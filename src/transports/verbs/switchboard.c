#include "transports/verbs/switchboard.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "transports/net/remote.h"
#include "transports/verbs/datagrams.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* A peer with manual progress answers nothing while it computes. */
static struct {
    struct weft_cm *manager;
    _Atomic int64_t deadline; /* relaxed: a sleeper is woken when it comes nearer */
    int last_error;           /* of a queue pair that could not be made */
    bool stopping;
} board;

struct note {
    struct weft_port_task task;
    void (*act)(const struct note *note);
    struct weft_route *route;
    struct weft_connection *connection;
    char why[96];
};

static void run_note(struct weft_port_task *task, struct weft_port *)
{
    struct note *note = weft_container_of(task, struct note, task);
    note->act(note);
    free(note);
}

static void post(struct weft_port *port, struct note note)
{
    struct note *copy = weft_allocate(sizeof *copy);
    *copy = note;
    copy->task.run = run_note;
    weft_port_post(port, &copy->task);
}

static struct weft_cm_key key_of(const struct weft_route *route)
{
    return (struct weft_cm_key){route->process, weft_port_number(route->port)};
}

/* ---- From a port to the manager ---- */

int64_t weft_switchboard_deadline(void)
{
    return atomic_load_explicit(&board.deadline, memory_order_relaxed);
}

static void publish_deadline(void)
{
    int64_t deadline = weft_cm_deadline(board.manager), former = weft_switchboard_deadline();
    atomic_store_explicit(&board.deadline, deadline, memory_order_relaxed);
    if (deadline < former)
        weft_network_call(UINT64_MAX);
}

void weft_switchboard_take_datagram(const void *datagram, size_t bytes)
{
    weft_cm_receive(board.manager, datagram, bytes, weft_nanoseconds());
    publish_deadline();
}

void weft_switchboard_keep_time(void)
{
    int64_t deadline = weft_switchboard_deadline(), now;
    if (deadline == WEFT_CM_NEVER || (now = weft_nanoseconds()) < deadline)
        return;
    weft_cm_tick(board.manager, now);
    publish_deadline();
}

static void wish(const struct note *note)
{
    weft_cm_connect(board.manager, key_of(note->route), weft_nanoseconds());
    publish_deadline();
}

static void report_drained(const struct note *note)
{
    weft_cm_drained(board.manager, key_of(note->route), weft_nanoseconds());
    publish_deadline();
}

void weft_switchboard_connect(struct weft_route *route)
{
    post(&weft_adapter.network->ports[WEFT_BASE_PORT], (struct note){.act = wish, .route = route});
}

void weft_switchboard_check_drained(struct weft_route *route)
{
    struct weft_connection *connection = route->connection;
    if (!connection || connection->state != WEFT_CONNECTION_FINISHING ||
        connection->posted != connection->completed || !route->peer_has_finished)
        return;
    connection->state = WEFT_CONNECTION_DRAINED;
    route->peer_has_finished = false;
    post(&weft_adapter.network->ports[WEFT_BASE_PORT],
         (struct note){.act = report_drained, .route = route});
}

/* ---- What a port does for the manager ---- */

static void open_route(const struct note *note)
{
    note->route->connection = note->connection;
    weft_connection_open(note->connection);
    weft_route_open(note->route);
}

static void drain_route(const struct note *note)
{
    weft_route_begin_closing(note->route);
    weft_connection_finish(note->connection);
}

static void close_route(const struct note *note)
{
    struct weft_route *route = note->route;
    if (route->connection != note->connection) {
        weft_connection_destroy(note->connection);
    } else if (note->connection->state == WEFT_CONNECTION_DRAINED) {
        weft_connection_destroy(note->connection);
        route->connection = nullptr;
        weft_route_closed(route);
    } else {
        /* Completions may still name it, so it stays until weft_switchboard_stop(). */
        weft_connection_break(note->connection);
    }
}

static void fail_route(const struct note *note)
{
    struct weft_route *route = note->route;
    if (weft_port_number(route->port) != WEFT_BASE_PORT && !route->connection)
        weft_route_refuse(route);
    else
        weft_network_fail(weft_adapter.network, route->process,
                          route->connection ? "lost its connection to" : "cannot connect to",
                          note->why);
}

/* ---- The manager's driver ---- */

static bool send_datagram(void *, int peer, const void *datagram, size_t bytes)
{
    weft_datagram_send(weft_adapter_card_of(peer), datagram, bytes);
    return true;
}

static int64_t patience(void *, int peer)
{
    return weft_network_patience(weft_adapter.network, peer);
}

static void *create(void *, struct weft_cm_key key, struct weft_cm_address *address)
{
    struct weft_port *port = &weft_adapter.network->ports[key.port];
    struct weft_queues *queues = weft_port_queues(port);
    if (!queues && (queues = weft_queues_create(false, 0)))
        weft_port_equip(port, queues);
    struct weft_connection *connection =
        queues ? weft_connection_create(weft_route_to(key.peer, key.port), queues) : nullptr;
    if (connection)
        *address =
            (struct weft_cm_address){connection->queue_pair->qp_num, connection->first_packet};
    else
        board.last_error = errno;
    return connection;
}

static bool attach(void *, void *connection, struct weft_cm_address remote)
{
    bool attached = weft_connection_attach(connection, remote);
    if (!attached)
        board.last_error = errno;
    return attached;
}

static void pass_on(struct weft_connection *connection, void (*act)(const struct note *))
{
    post(connection->route->port,
         (struct note){.act = act, .route = connection->route, .connection = connection});
}

static void open_connection(void *, void *connection)
{
    pass_on(connection, open_route);
}

static bool was_used(void *, void *queue_pair)
{
    struct weft_connection *connection = queue_pair;
    return atomic_exchange_explicit(&connection->used, false, memory_order_relaxed);
}

static void drain(void *, void *connection)
{
    pass_on(connection, drain_route);
}

static void destroy(void *, void *connection)
{
    if (board.stopping)
        weft_connection_destroy(connection);
    else
        pass_on(connection, close_route);
}

static void fail(void *, struct weft_cm_key key, enum weft_cm_fault fault)
{
    struct note note = {.act = fail_route, .route = weft_route_to(key.peer, key.port)};
    if (fault == WEFT_CM_UNREACHABLE)
        snprintf(note.why, sizeof note.why, "no answer in %g s (see WEFT_CONNECT_TIMEOUT)",
                 (double)patience(nullptr, key.peer) / (double)WEFT_SECOND);
    else if (fault == WEFT_CM_NO_LOCAL_QUEUE_PAIR)
        snprintf(note.why, sizeof note.why, "no queue pair could be set up: %s",
                 strerror(board.last_error));
    else
        snprintf(note.why, sizeof note.why, "it could not set up a queue pair");
    post(note.route->port, note);
}

static const struct weft_cm_driver driver = {
    .send = send_datagram,
    .patience = patience,
    .create = create,
    .attach = attach,
    .open = open_connection,
    .was_used = was_used,
    .drain = drain,
    .destroy = destroy,
    .fail = fail,
};

void weft_switchboard_start(void)
{
    atomic_init(&board.deadline, WEFT_CM_NEVER);
    board.manager = weft_cm_create(
        &(struct weft_cm_options){.driver = &driver,
                                  .job = weft_directory_secret(),
                                  .rank = weft_job.rank,
                                  .size = weft_job.size,
                                  .ports = WEFT_PORTS,
                                  .most_queue_pairs = (size_t)weft_settings.queue_pairs});
}

void weft_switchboard_stop(void)
{
    board.stopping = true;
    atomic_store_explicit(&board.deadline, WEFT_CM_NEVER, memory_order_relaxed);
    weft_cm_destroy(board.manager);
    for (int port = 0; port < WEFT_PORTS; port++) {
        struct weft_queues *queues = weft_port_queues(&weft_adapter.network->ports[port]);
        if (queues)
            weft_chain_for_each(link, queues->opened)
                weft_connection_destroy(weft_connection_at(link));
    }
}
