/* The receiving side of bulk.h. */
#include "launch/job.h"
#include "transports/net/remote.h"
#include "util/fatal.h"

#include <stdlib.h>

enum {
    PIECE_BYTES = WEFT_LARGEST_WRITE,
    STAGING_BYTES = 256 << 10,
    MOST_PIECES = 16,             /* under way from one peer ... */
    MOST_BYTES = 3 * PIECE_BYTES, /* ... and about how much they may hold */
    MOST_STAGINGS = 32,           /* in a process */
    STAGED_BYTES = 4 * STAGING_BYTES,
};

struct fetch {
    struct weft_port_task task;
    struct weft_link link;
    struct weft_fetch terms;
    size_t asked;
};

struct weft_staging {
    struct weft_staging *next;
    struct weft_region region;
    alignas(WEFT_CACHE_LINE) char bytes[STAGING_BYTES];
};

struct piece {
    struct weft_link link;
    struct fetch *fetch;
    size_t offset, bytes;
    struct weft_region region; /* of the receive buffer */
    struct weft_staging *staging;
};

static struct weft_network *network_of(struct weft_fetcher *fetcher)
{
    return weft_container_of(fetcher, struct weft_remote, fetcher)->base.port->network;
}

/* Null if there can be no more. */
static struct weft_staging *take_staging(struct weft_network *network)
{
    struct weft_staging *staging = network->spare_stagings;
    if (staging) {
        network->spare_stagings = staging->next;
        return staging;
    }
    if (network->staging_count == MOST_STAGINGS)
        return nullptr;
    staging = weft_allocate_lines(sizeof *staging);
    staging->region = network->fabric->expose(staging->bytes, STAGING_BYTES, true);
    if (!staging->region.handle) {
        free(staging);
        return nullptr;
    }
    network->staging_count++;
    return staging;
}

void weft_fetchers_stop(struct weft_network *network)
{
    for (struct weft_staging *staging; (staging = network->spare_stagings);) {
        network->spare_stagings = staging->next;
        network->fabric->withdraw(staging->region);
        free(staging);
    }
}

/* Its handle is null if the piece must come in packets. */
static struct weft_region find_target(struct weft_network *network, struct piece *piece)
{
    const struct weft_buffer *buffer = piece->fetch->terms.destination;
    if (!network->fabric->expose || piece->bytes < network->traits.least_exposed ||
        (buffer->layout && network->traits.writes_whole))
        return (struct weft_region){};
    if (buffer->layout) {
        piece->staging = take_staging(network);
        return piece->staging ? piece->staging->region : (struct weft_region){};
    }
    char *start = (char *)buffer->base + piece->offset;
    return piece->region = network->fabric->expose(start, piece->bytes, true);
}

static void ask_for_piece(struct weft_fetcher *fetcher, struct fetch *fetch, struct weft_ask *ask)
{
    const struct weft_fetch *terms = &fetch->terms;
    size_t most = terms->destination->layout ? STAGING_BYTES : PIECE_BYTES;
    struct piece *piece = weft_allocate(sizeof *piece);
    *piece = (struct piece){.fetch = fetch,
                            .offset = fetch->asked,
                            .bytes = weft_min(terms->bytes - fetch->asked, most)};
    fetch->asked += piece->bytes;
    struct weft_region target = find_target(network_of(fetcher), piece);
    *ask = (struct weft_ask){.place = terms->place,
                             .token = terms->token,
                             .offset = piece->offset,
                             .bytes = piece->bytes,
                             .target = target.start,
                             .has_target = target.handle != nullptr,
                             .is_last = fetch->asked == terms->bytes};
    weft_chain_append(&fetcher->pieces, &piece->link);
    fetcher->piece_count++;
    fetcher->piece_bytes += piece->bytes;
    if (ask->is_last)
        weft_chain_remove(&fetcher->fetches, &fetch->link);
}

static bool send_asks(struct weft_source *source, struct weft_route *route)
{
    struct weft_fetcher *fetcher = weft_container_of(source, struct weft_fetcher, source);
    while (fetcher->fetches && fetcher->piece_count < MOST_PIECES) {
        struct fetch *fetch = weft_container_of(fetcher->fetches, struct fetch, link);
        if (fetcher->piece_bytes >= (fetch->terms.destination->layout ? STAGED_BYTES : MOST_BYTES))
            break;
        struct weft_packet *packet = weft_packet_begin(route, WEFT_PACKET_ASK, 0, 0);
        if (!packet)
            return false;
        struct weft_ask *ask = (struct weft_ask *)packet->body;
        ask_for_piece(fetcher, fetch, ask);
        weft_packet_send(route, sizeof *ask, ask->bytes >= WEFT_LEAST_URGENT);
        /* The peer can start on this piece while the next is exposed. */
        weft_route_fabric(route)->flush(route);
    }
    return true;
}

void weft_fetcher_init(struct weft_fetcher *fetcher, struct weft_route *route)
{
    weft_source_init(&fetcher->source, send_asks, route);
}

static struct piece *oldest_piece(struct weft_fetcher *fetcher)
{
    if (!fetcher->pieces)
        weft_fatal("rank %d got a part of a message that it did not ask for", weft_job.rank);
    return weft_container_of(fetcher->pieces, struct piece, link);
}

static void unpack(const struct piece *piece, size_t offset, const void *packed, size_t bytes)
{
    if (offset > piece->bytes || bytes > piece->bytes - offset)
        weft_fatal("rank %d got more of a message than it asked for", weft_job.rank);
    weft_tsan_begin_copy();
    weft_buffer_unpack(piece->fetch->terms.destination, piece->offset + offset, packed, bytes);
    weft_tsan_end_copy();
}

void weft_fetcher_take_data(struct weft_fetcher *fetcher, const struct weft_packet *packet,
                            size_t bytes)
{
    unpack(oldest_piece(fetcher), packet->number, packet->body, bytes);
}

void weft_fetcher_take_done(struct weft_fetcher *fetcher)
{
    struct weft_network *network = network_of(fetcher);
    struct piece *piece = oldest_piece(fetcher);
    if (piece->staging) {
        unpack(piece, 0, piece->staging->bytes, piece->bytes);
        piece->staging->next = network->spare_stagings;
        network->spare_stagings = piece->staging;
    }
    if (piece->region.handle)
        network->fabric->withdraw(piece->region);
    weft_chain_remove(&fetcher->pieces, &piece->link);
    fetcher->piece_count--;
    fetcher->piece_bytes -= piece->bytes;
    if (piece->offset + piece->bytes == piece->fetch->terms.bytes) {
        weft_network_finish(piece->fetch->terms.own_token);
        free(piece->fetch);
    }
    free(piece);
    if (fetcher->fetches)
        weft_source_submit(&fetcher->source);
}

static void queue_fetch(struct weft_port_task *task, struct weft_port *)
{
    struct fetch *fetch = weft_container_of(task, struct fetch, task);
    struct weft_fetcher *fetcher = &weft_remote(fetch->terms.process)->fetcher;
    weft_chain_append(&fetcher->fetches, &fetch->link);
    weft_source_submit(&fetcher->source);
}

enum weft_fetch_result weft_fetcher_fetch(struct weft_fetch *fetch)
{
    struct fetch *copy = weft_allocate(sizeof *copy);
    *copy = (struct fetch){.task.run = queue_fetch, .terms = *fetch};
    weft_port_post(weft_remote(fetch->process)->base.port, &copy->task);
    return WEFT_FETCH_UNDER_WAY;
}
