/* The processes that this one has exchanged messages with, and the links to and from each.
 *
 * Peers, outlets and inlets are made on first use by whichever thread needs one, are published with
 * release order, and last until the engine stops. */
#pragma once

#include "progress/endpoint.h"
#include "util/chain.h"
#include "util/copier.h"
#include "util/table.h"

/* The sending end of a link. Its lane's send guard protects all that is not constant or atomic. */
struct weft_outlet {
    struct weft_link_writer writer; /* zero until the first record */
    struct weft_link *backlog;      /* requests that wait for room, oldest first */
    uint64_t name;                  /* see weft_outlet_name() */
    uint32_t largest_eager;         /* payload of a WEFT_EAGER; zero with checksums */
    unsigned lane;

    struct weft_tally *tally;
    const struct weft_transport *transport;
    int process;
    uint32_t largest_payload;
    struct weft_link link; /* among the lane's backlogged outlets */
    struct weft_copier copier;
    _Atomic uint64_t gated[WEFT_LANES]; /* by home lane: see widen.c */
};

/* The receiving end. Its lane's receive guard protects all that is not constant or atomic. */
struct weft_inlet {
    struct weft_link_reader reader;
    struct weft_inlet *next; /* on the lane */
    struct weft_peer *peer;
    _Atomic uint64_t consumed[2]; /* stamped messages that have left it, to set against tallies */
    size_t excess_bytes;          /* see flow.c */
};

struct weft_peer {
    struct weft_table_entry entry; /* the key is its rank in the job */
    _Atomic(struct weft_outlet *) outlets[WEFT_LANES];
    _Atomic(struct weft_inlet *) inlets[WEFT_LANES];
    struct weft_sequencer *sequencers[WEFT_LANES]; /* by home lane, inside its receive guard */
};

void weft_peers_start(void);
void weft_peers_stop(void);

static inline uint64_t weft_outlet_name(int process, unsigned lane)
{
    return (uint64_t)process * WEFT_LANES + lane;
}

struct weft_outlet *weft_outlet_look_up(struct weft_endpoint *self, int process, unsigned lane);

/* Null if this thread does not have it at hand. */
WEFT_INLINE struct weft_outlet *weft_outlet_cached(struct weft_endpoint *self, int process,
                                                   unsigned lane)
{
    uint64_t name = weft_outlet_name(process, lane);
    struct weft_outlet *outlet = self->outlets[name % WEFT_OUTLET_CACHE];
    return weft_likely(outlet && outlet->name == name) ? outlet : nullptr;
}

WEFT_INLINE struct weft_outlet *weft_outlet_to(struct weft_endpoint *self, int process,
                                               unsigned lane)
{
    struct weft_outlet *outlet = weft_outlet_cached(self, process, lane);
    return outlet ? outlet : weft_outlet_look_up(self, process, lane);
}

/* The link on which to answer what came by this one. */
static inline struct weft_outlet *weft_outlet_back(struct weft_endpoint *self,
                                                   const struct weft_inlet *inlet)
{
    return weft_outlet_to(self, inlet->reader.process, (unsigned)inlet->reader.lane);
}

/* Makes an inlet of a link that another process has opened. */
void weft_inlet_adopt(const struct weft_link_reader *reader);
