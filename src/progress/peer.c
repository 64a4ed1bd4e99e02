#include "progress/peer.h"

#include "launch/job.h"
#include "progress/checksum.h"
#include "progress/lane.h"
#include "progress/sequence.h"
#include "transports/selection.h"
#include "util/fatal.h"
#include "util/install.h"

#include <stdlib.h>

/* Buckets cost memory whether or not a peer is ever used. */
enum { MOST_BUCKETS = 1024 };

static struct cds_lfht *peers;

static struct weft_peer *peer_of(struct weft_table_entry *entry)
{
    return weft_container_of(entry, struct weft_peer, entry);
}

static struct weft_peer *find_peer(int process)
{
    weft_table_enter();
    struct weft_table_entry *entry = weft_table_find(peers, (uint64_t)process);
    if (!entry) {
        struct weft_peer *peer = weft_allocate_lines(sizeof *peer);
        peer->entry.key = (uint64_t)process;
        entry = weft_table_add(peers, &peer->entry);
        if (entry != &peer->entry)
            free(peer);
    }
    weft_table_leave();
    return peer_of(entry);
}

static struct weft_outlet *create_outlet(struct weft_peer *peer, int process, unsigned lane)
{
    struct weft_outlet *outlet = weft_allocate_lines(sizeof *outlet);
    outlet->name = weft_outlet_name(process, lane);
    outlet->transport = weft_transport_to(process);
    outlet->largest_payload = (uint32_t)outlet->transport->largest_payload(process);
    outlet->largest_eager = weft_checksums_are_on() ? 0 : outlet->largest_payload;
    outlet->tally = &outlet->transport->tallies_to(process)[lane];
    outlet->process = process;
    outlet->lane = lane;
    return weft_install_or_free(&peer->outlets[lane], outlet);
}

WEFT_NOINLINE struct weft_outlet *weft_outlet_look_up(struct weft_endpoint *self, int process,
                                                      unsigned lane)
{
    struct weft_peer *peer = find_peer(process);
    /* Acquire: pairs with create_outlet(). */
    struct weft_outlet *outlet = atomic_load_explicit(&peer->outlets[lane], memory_order_acquire);
    if (!outlet)
        outlet = create_outlet(peer, process, lane);
    self->outlets[outlet->name % WEFT_OUTLET_CACHE] = outlet;
    return outlet;
}

WEFT_COLD void weft_inlet_adopt(const struct weft_link_reader *reader)
{
    struct weft_lane *lane = &weft_lanes[reader->lane];
    struct weft_inlet *inlet = weft_allocate_lines(sizeof *inlet);
    memcpy(&inlet->reader, reader, sizeof *reader);
    inlet->peer = find_peer(reader->process);
    inlet->next = weft_lane_inlets(lane);
    /* Release: these pair with weft_lane_inlets(), and with the look-up in sequence.c. */
    while (!atomic_compare_exchange_weak_explicit(&lane->receive.inlets, &inlet->next, inlet,
                                                  memory_order_acq_rel, memory_order_acquire))
        continue;
    atomic_store_explicit(&inlet->peer->inlets[reader->lane], inlet, memory_order_release);
    weft_lane_announce((unsigned)reader->lane);
}

void weft_peers_start(void)
{
    peers = weft_table_create(weft_min((size_t)weft_job.size, MOST_BUCKETS));
}

static void dispose(struct weft_table_entry *entry)
{
    struct weft_peer *peer = peer_of(entry);
    for (unsigned lane = 0; lane < WEFT_LANES; lane++) {
        /* Relaxed: one thread is left. */
        free(atomic_load_explicit(&peer->outlets[lane], memory_order_relaxed));
        free(atomic_load_explicit(&peer->inlets[lane], memory_order_relaxed));
        weft_sequencers_free(peer->sequencers[lane]);
    }
    free(peer);
}

void weft_peers_stop(void)
{
    weft_table_destroy(peers, dispose);
}
