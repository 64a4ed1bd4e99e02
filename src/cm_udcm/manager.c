/* What lies around the protocol: a record for each connection that is not idle, its timer, and the
 * calls of the driver. */
#include "cm_udcm/manager.h"

#include "cm_udcm/datagram.h"
#include "cm_udcm/protocol.h"
#include "cm_udcm/room.h"
#include "cm_udcm/timers.h"
#include "util/fatal.h"

#include <search.h>
#include <stdlib.h>

enum {
    FIRST_INTERVAL_NS = 4 * 1000 * 1000,
    MOST_DOUBLINGS = 8,
    MOST_DOUBLINGS_BEFORE_START = 3, /* asking the driver again costs the network nothing */
    SLOW_CLOSE_DOUBLINGS = 3,        /* after these, room is sought elsewhere */
    FEWEST_UNANSWERED = 8,           /* sends, before a peer is given up */
    MOST_ATTEMPTS = 8,               /* to make a queue pair for port 0 */
    BATCH = 64,                      /* timers, and inspections, in one call */
};

struct connection {
    struct weft_cm_key key; /* first, for compare_keys() */
    struct weft_cm_state state;
    void *queue_pair;
    struct weft_cm_seat seat;
    struct weft_cm_timer timer;
    /* The intervals that were planned after unanswered sends. How late the timers really ran is
     * this process's doing, not the peer's. */
    int64_t silence;
    uint8_t unanswered, doublings, failed_attempts;
};

struct weft_cm {
    struct weft_cm_options options;
    void *connections; /* a tsearch() tree */
    struct weft_cm_timers timers;
    struct weft_cm_room room;
    uint64_t last_incarnation;
    unsigned short jitter[3];
};

static int compare_keys(const void *left, const void *right)
{
    const struct weft_cm_key *a = left, *b = right;
    return a->peer != b->peer ? a->peer - b->peer : a->port - b->port;
}

static struct connection *connection_for(struct weft_cm *cm, struct weft_cm_key key)
{
    if (key.peer < 0 || key.peer >= cm->options.size || key.port < 0 ||
        key.port >= cm->options.ports)
        weft_fatal("no connection to rank %d on port %d: there are %d ranks and %d ports", key.peer,
                   key.port, cm->options.size, cm->options.ports);
    void **found = tfind(&key, &cm->connections, compare_keys);
    if (found)
        return *found;
    struct connection *connection = weft_allocate_zeroed(1, sizeof *connection);
    connection->key = key;
    if (!tsearch(connection, &cm->connections, compare_keys))
        weft_fatal("out of memory: cannot record a connection to rank %d", key.peer);
    return connection;
}

static void forget(struct weft_cm *cm, struct connection *connection)
{
    tdelete(connection, &cm->connections, compare_keys);
    free(connection);
}

static struct connection *seated_at(struct weft_cm_seat *seat)
{
    return weft_container_of(seat, struct connection, seat);
}

static enum weft_cm_row row_of(const struct connection *connection)
{
    switch (connection->state.phase) {
    case WEFT_CM_IDLE:
        return WEFT_CM_ROW_NONE;
    case WEFT_CM_WAITING:
        return connection->state.theirs ? WEFT_CM_ROW_TO_ANSWER : WEFT_CM_ROW_TO_OFFER;
    case WEFT_CM_PAUSED:
        return WEFT_CM_ROW_PAUSED;
    case WEFT_CM_OFFERED:
        return WEFT_CM_ROW_OFFERED;
    case WEFT_CM_OPEN:
        return WEFT_CM_ROW_OPEN;
    case WEFT_CM_DRAINING:
    case WEFT_CM_DRAINED:
        return connection->doublings < SLOW_CLOSE_DOUBLINGS ? WEFT_CM_ROW_LEAVING
                                                            : WEFT_CM_ROW_STAYING;
    default:
        return WEFT_CM_ROW_STAYING;
    }
}

/* ---- Time ---- */

static void forgive(struct connection *connection)
{
    connection->silence = 0;
    connection->unanswered = 0;
}

static void start_timer(struct weft_cm *cm, struct connection *connection, bool sent, int64_t now)
{
    size_t doublings = connection->doublings;
    if (connection->state.phase == WEFT_CM_PAUSED)
        doublings = connection->failed_attempts - 1U;
    else if (!sent)
        doublings = connection->doublings = weft_min(doublings, MOST_DOUBLINGS_BEFORE_START);
    int64_t mean = (int64_t)FIRST_INTERVAL_NS << doublings;
    int64_t interval = mean * 3 / 4 + nrand48(cm->jitter) % (mean / 2);
    weft_cm_timer_start(&cm->timers, &connection->timer, now + interval);
    if (sent) {
        connection->silence += interval;
        connection->unanswered = weft_min(connection->unanswered + 1U, FEWEST_UNANSWERED);
    } else {
        forgive(connection);
    }
}

static bool is_silent(const struct weft_cm *cm, const struct connection *connection)
{
    return connection->unanswered >= FEWEST_UNANSWERED &&
           connection->silence >=
               cm->options.driver->patience(cm->options.context, connection->key.peer);
}

/* ---- Events ---- */

/* Does all but attach. Returns whether a datagram went to a peer that has started. */
static bool perform(struct weft_cm *cm, struct connection *connection,
                    const struct weft_cm_actions *actions)
{
    const struct weft_cm_driver *driver = cm->options.driver;
    void *context = cm->options.context;
    if (actions->open)
        driver->open(context, connection->queue_pair);
    if (actions->drain)
        driver->drain(context, connection->queue_pair);
    if (actions->fail)
        driver->fail(context, connection->key, actions->fault);
    if (actions->destroy) {
        driver->destroy(context, connection->queue_pair);
        connection->queue_pair = nullptr;
    }
    if (actions->send.kind == WEFT_CM_SAY_NOTHING)
        return false;
    uint8_t datagram[WEFT_CM_ENCODED_BYTES];
    weft_cm_encode(&cm->options, connection->key, &actions->send, datagram);
    return driver->send(context, connection->key.peer, datagram, sizeof datagram);
}

static void take_step(struct weft_cm *cm, struct connection *connection,
                      const struct weft_cm_event *event, int64_t now)
{
    struct weft_cm_outcome next = weft_cm_step(connection->state, event);
    bool moved = next.state.phase != connection->state.phase;
    connection->state = next.state;
    bool sent = perform(cm, connection, &next.actions);

    if (next.actions.open)
        connection->failed_attempts = 0;
    if (moved || next.actions.heard)
        forgive(connection);
    if (moved)
        connection->doublings = 0;
    if (!weft_cm_is_timed(next.state.phase))
        weft_cm_timer_stop(&cm->timers, &connection->timer);
    else if (moved || event->kind == WEFT_CM_ON_TIMER)
        start_timer(cm, connection, sent, now);
}

static struct weft_cm_event failure_of(struct connection *connection)
{
    bool again = connection->key.port == 0 && ++connection->failed_attempts < MOST_ATTEMPTS;
    return (struct weft_cm_event){.kind = again ? WEFT_CM_ON_SETBACK : WEFT_CM_ON_DEFEAT};
}

static struct weft_cm_event create(struct weft_cm *cm, struct connection *connection)
{
    struct weft_cm_event event = {.kind = WEFT_CM_ON_CREATED,
                                  .incarnation = ++cm->last_incarnation};
    connection->queue_pair =
        cm->options.driver->create(cm->options.context, connection->key, &event.address);
    return connection->queue_pair ? event : failure_of(connection);
}

static struct weft_cm_event attach(struct weft_cm *cm, struct connection *connection)
{
    const struct weft_cm_options *options = &cm->options;
    if (options->driver->attach(options->context, connection->queue_pair, connection->state.remote))
        return (struct weft_cm_event){.kind = WEFT_CM_ON_ATTACHED};
    return failure_of(connection);
}

/* Takes the event and all that follow from it at once. This may free the connection. */
static void deliver(struct weft_cm *cm, struct connection *connection, struct weft_cm_event event,
                    int64_t now)
{
    for (;;) {
        take_step(cm, connection, &event, now);
        if (connection->state.phase == WEFT_CM_ATTACHING) {
            event = attach(cm, connection);
        } else if (connection->state.phase == WEFT_CM_WAITING && connection->key.port > 0) {
            weft_cm_room_move(&cm->room, &connection->seat, WEFT_CM_ROW_NONE, now);
            event = weft_cm_room_is_spare(&cm->room, row_of(connection)) ? create(cm, connection)
                                                                         : failure_of(connection);
        } else {
            break;
        }
    }
    weft_cm_room_move(&cm->room, &connection->seat, row_of(connection), now);
    if (event.kind == WEFT_CM_ON_SETBACK)
        weft_cm_room_shrink(&cm->room);
    if (connection->state.phase == WEFT_CM_IDLE)
        forget(cm, connection);
}

static void notify(struct weft_cm *cm, struct connection *connection, enum weft_cm_event_kind kind,
                   int64_t now)
{
    deliver(cm, connection, (struct weft_cm_event){.kind = kind}, now);
}

static void share_room(struct weft_cm *cm, int64_t now)
{
    struct weft_cm_room *room = &cm->room;
    struct weft_cm_seat *seat;
    for (;;) {
        if ((seat = weft_cm_room_to_withdraw(room)))
            notify(cm, seated_at(seat), WEFT_CM_ON_EVICT, now);
        else if ((seat = weft_cm_room_to_admit(room)))
            deliver(cm, seated_at(seat), create(cm, seated_at(seat)), now);
        else
            break;
    }
    for (int looks = 0; looks < BATCH && (seat = weft_cm_room_to_inspect(room, now)); looks++) {
        bool used = cm->options.driver->was_used(cm->options.context, seated_at(seat)->queue_pair);
        if (weft_cm_room_judge(room, seat, used, now))
            notify(cm, seated_at(seat), WEFT_CM_ON_EVICT, now);
    }
}

/* ---- The interface ---- */

struct weft_cm *weft_cm_create(const struct weft_cm_options *options)
{
    if (options->most_queue_pairs < 2)
        weft_fatal("the cap on queue pairs is %zu; it must be at least 2",
                   options->most_queue_pairs);
    if (options->ports < 1 || options->ports > WEFT_CM_MOST_PORTS)
        weft_fatal("connections have 1 to %d ports, not %d", WEFT_CM_MOST_PORTS, options->ports);
    /* Scrambled, since neighbouring seeds would give neighbouring ranks related jitter. */
    uint64_t seed = (options->job + (uint64_t)options->rank) * UINT64_C(0x9e3779b97f4a7c15);
    struct weft_cm *cm = weft_allocate(sizeof *cm);
    *cm = (struct weft_cm){
        .options = *options,
        .room = {.cap = options->most_queue_pairs, .limit = options->most_queue_pairs},
        .jitter = {(uint16_t)(seed >> 16), (uint16_t)(seed >> 32), (uint16_t)(seed >> 48)},
    };
    return cm;
}

void weft_cm_destroy(struct weft_cm *cm)
{
    for (enum weft_cm_row row = 0; row < WEFT_CM_ROWS; row++) {
        weft_chain_for_each(link, cm->room.rows[row]) {
            struct connection *connection = weft_container_of(link, struct connection, seat.link);
            if (connection->queue_pair)
                cm->options.driver->destroy(cm->options.context, connection->queue_pair);
            weft_cm_timer_stop(&cm->timers, &connection->timer);
        }
    }
    tdestroy(cm->connections, free);
    free(cm);
}

void weft_cm_connect(struct weft_cm *cm, struct weft_cm_key key, int64_t now)
{
    notify(cm, connection_for(cm, key), WEFT_CM_ON_WISH, now);
    share_room(cm, now);
}

void weft_cm_drained(struct weft_cm *cm, struct weft_cm_key key, int64_t now)
{
    notify(cm, connection_for(cm, key), WEFT_CM_ON_DRAINED, now);
    share_room(cm, now);
}

bool weft_cm_receive(struct weft_cm *cm, const void *datagram, size_t bytes, int64_t now)
{
    struct weft_cm_key key;
    struct weft_cm_event event = {.kind = WEFT_CM_ON_MESSAGE};
    if (!weft_cm_decode(&cm->options, datagram, bytes, &key, &event.message))
        return false;
    deliver(cm, connection_for(cm, key), event, now);
    share_room(cm, now);
    return true;
}

int64_t weft_cm_deadline(const struct weft_cm *cm)
{
    int64_t inspection = weft_cm_room_deadline(&cm->room);
    const struct weft_cm_timer *timer = cm->timers.first;
    return timer && timer->due < inspection ? timer->due : inspection;
}

void weft_cm_tick(struct weft_cm *cm, int64_t now)
{
    for (int done = 0; done < BATCH && cm->timers.first && cm->timers.first->due <= now; done++) {
        struct connection *connection =
            weft_container_of(cm->timers.first, struct connection, timer);
        connection->doublings = weft_min(connection->doublings + 1U, MOST_DOUBLINGS);
        notify(cm, connection, is_silent(cm, connection) ? WEFT_CM_ON_SILENCE : WEFT_CM_ON_TIMER,
               now);
    }
    share_room(cm, now);
}
