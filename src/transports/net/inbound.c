/* A port copies each packet's records to the link, and the engine reads them, as record.h
 * describes. The adapter thus gets its buffer back at once, however long the records wait.
 *
 * A window that has been read goes back to its port, and stays mapped, since other threads may
 * still peek at it. The reader's news goes to the sender in a status, by way of control.h. */
#include "launch/job.h"
#include "transports/net/link.h"
#include "transports/net/remote.h"
#include "util/fatal.h"

#include <stdlib.h>

struct weft_inbound {
    /* The port's. Release and acquire on `filled` hand them to the next, when the link moves. */
    _Atomic size_t filled;
    struct weft_window *filling;
    _Atomic(struct weft_port *) port; /* relaxed: any port can take a window back */

    /* Relaxed: weft_control_report() publishes these three. */
    alignas(WEFT_CACHE_LINE) _Atomic uint64_t windows_read;
    _Atomic bool throttled, moved;

    struct weft_window *reading;
    struct weft_control *control;
};

static struct weft_inbound *inbound_of(struct weft_remote *remote, int lane)
{
    /* Acquire: pairs with create_link(). */
    return atomic_load_explicit(&remote->inbound[lane], memory_order_acquire);
}

/* ---- Inside a port ---- */

static struct weft_window *pop_spare(struct weft_port *port)
{
    if (!port->spare_windows)
        port->spare_windows = weft_stack_take(&port->returned_windows);
    ck_stack_entry_t *entry = port->spare_windows;
    if (!entry)
        return nullptr;
    port->spare_windows = entry->next;
    return weft_container_of(entry, struct weft_window, entry);
}

static struct weft_window *take_window(struct weft_port *port)
{
    struct weft_window *window = pop_spare(port);
    window = window ? window : weft_window_allocate(port->network);
    window->next = nullptr;
    /* Relaxed: whatever leads the reader to this window publishes it. */
    atomic_store_explicit((weft_record_head *)window->records, 0, memory_order_relaxed);
    return window;
}

static WEFT_COLD struct weft_inbound *create_link(struct weft_port *port,
                                                  struct weft_remote *remote, int lane)
{
    struct weft_inbound *link = weft_allocate_lines(sizeof *link);
    link->reading = link->filling = take_window(port);
    link->control = &remote->control;
    atomic_init(&link->port, port);
    /* Release: pairs with inbound_of(). */
    atomic_store_explicit(&remote->inbound[lane], link, memory_order_release);
    weft_network_host.adopt(&(struct weft_link_reader){.cursor = link->reading->records,
                                                       .transport = &weft_network_transport,
                                                       .channel = link,
                                                       .process = remote->base.process,
                                                       .lane = lane});
    return link;
}

/* The first record's head comes last, and commits them all. */
static void copy_records(char *to, const char *records, size_t bytes)
{
    uint32_t head;
    memcpy(&head, records, sizeof head);
    memcpy(to + sizeof head, records + sizeof head, bytes - sizeof head);
    /* Relaxed: the commit publishes it. */
    atomic_store_explicit((weft_record_head *)(to + bytes), 0, memory_order_relaxed);
    weft_link_commit(to, weft_record_kind(head), weft_record_span_of(head));
}

void weft_inbound_append(struct weft_port *port, struct weft_remote *remote,
                         const struct weft_packet *packet, size_t bytes)
{
    struct weft_inbound *link = inbound_of(remote, packet->lane);
    link = link ? link : create_link(port, remote, packet->lane);
    size_t filled = atomic_load_explicit(&link->filled, memory_order_acquire);
    size_t offset = packet->number;
    if (offset != 0 && offset != filled)
        weft_fatal("rank %d got records from rank %d that do not follow the last", weft_job.rank,
                   packet->process);

    struct weft_window *last = link->filling;
    if (offset != filled) {
        link->filling = last->next = take_window(port);
        atomic_store_explicit(&link->port, port, memory_order_relaxed);
    }
    copy_records(link->filling->records + offset, packet->body, bytes);
    if (offset != filled)
        weft_link_commit(last->records + filled, WEFT_RECORD_WINDOW_END, 0);
    atomic_store_explicit(&link->filled, offset + bytes, memory_order_release);
    weft_network_call(UINT64_C(1) << packet->lane);
}

void weft_inbound_confirm_move(struct weft_remote *remote, int lane)
{
    atomic_store_explicit(&inbound_of(remote, lane)->moved, true, memory_order_relaxed);
    weft_control_report(&remote->control, lane);
}

void weft_inbound_describe(struct weft_remote *remote, struct weft_packet *status)
{
    struct weft_inbound *link = inbound_of(remote, status->lane);
    status->number = atomic_load_explicit(&link->windows_read, memory_order_relaxed);
    if (atomic_load_explicit(&link->throttled, memory_order_relaxed))
        status->flags |= WEFT_STATUS_THROTTLED;
    if (atomic_load_explicit(&link->moved, memory_order_relaxed))
        status->flags |= WEFT_STATUS_MOVED;
}

/* ---- The reader ---- */

void weft_inbound_advance(struct weft_link_reader *reader)
{
    struct weft_inbound *link = reader->channel;
    struct weft_window *finished = link->reading;
    link->reading = finished->next;
    /* Relaxed: see weft_link_position(). */
    atomic_store_explicit(&reader->cursor, link->reading->records, memory_order_relaxed);
    struct weft_port *port = atomic_load_explicit(&link->port, memory_order_relaxed);
    weft_stack_push(&port->returned_windows, &finished->entry);

    uint64_t read = atomic_load_explicit(&link->windows_read, memory_order_relaxed) + 1;
    atomic_store_explicit(&link->windows_read, read, memory_order_relaxed);
    if (read % (WEFT_WINDOW_CREDITS / 2) == 0)
        weft_control_report(link->control, reader->lane);
}

void weft_inbound_throttle(const struct weft_link_reader *reader, bool on)
{
    struct weft_inbound *link = reader->channel;
    if (atomic_exchange_explicit(&link->throttled, on, memory_order_relaxed) != on)
        weft_control_report(link->control, reader->lane);
}

/* ---- The last thread ---- */

void weft_inbound_free(struct weft_remote *remote, int lane)
{
    struct weft_inbound *link = inbound_of(remote, lane);
    if (link)
        weft_windows_free(link->reading);
    free(link);
}

void weft_inbound_free_spares(struct weft_port *port)
{
    for (struct weft_window *window; (window = pop_spare(port));)
        free(window);
}
