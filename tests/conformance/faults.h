/* Faults to plant in a fabric that has only the base port: see planted_faults.py. */
#pragma once

#include "rig.h"

#include "transports/net/packet.h"

#include <sys/eventfd.h>

enum mishap { DROP, DOUBLE, SWAP, FLIP, DEAFEN };

/* The mishap befalls one of rank 0's packets of that kind, after it has spared so many. Of
 * records, only those of lane 0 count, which has the most packets. */
static struct fault {
    const char *name;
    enum mishap mishap;
    enum weft_packet_kind kind;
    int spared;
} faults[] = {
    {"drop", DROP, WEFT_PACKET_RECORDS, 2},       {"double", DOUBLE, WEFT_PACKET_RECORDS, 2},
    {"swap", SWAP, WEFT_PACKET_RECORDS, 0},       {"flip", FLIP, WEFT_PACKET_RECORDS, 2},
    {"drop-data", DROP, WEFT_PACKET_DATA, 20},    {"flip-tallies", FLIP, WEFT_PACKET_TALLIES, 1},
    {"drop-status", DROP, WEFT_PACKET_STATUS, 0}, {"deaf", DEAFEN, WEFT_PACKET_KINDS, 0},
};

static struct fault *fault;
static const struct weft_fabric *sound_fabric;

/* A copy of a packet, which follows a later one that counts. */
static struct {
    struct weft_route *route;
    size_t bytes;
    alignas(struct weft_packet) char packet[WEFT_PACKET_BYTES];
} kept;

static void send_kept(struct weft_route *route)
{
    void *room = kept.route == route ? sound_fabric->reserve(route) : nullptr;
    if (!room)
        return;
    memcpy(room, kept.packet, kept.bytes);
    sound_fabric->send(route, kept.bytes, false, nullptr);
    kept.route = nullptr;
}

static void send_with_fault(struct weft_route *route, size_t bytes, bool urgent,
                            struct weft_receipt *receipt)
{
    struct weft_packet *packet = sound_fabric->reserve(route);
    bool counts =
        packet->kind == fault->kind && (fault->kind != WEFT_PACKET_RECORDS || packet->lane == 0);
    if (counts && fault->spared-- == 0) {
        if (fault->mishap == FLIP)
            ((char *)packet)[bytes - 1] ^= 1;
        if (fault->mishap == DOUBLE || fault->mishap == SWAP) {
            kept.route = route;
            kept.bytes = bytes;
            memcpy(kept.packet, packet, bytes);
        }
        if (fault->mishap == DROP || fault->mishap == SWAP)
            return;
    }
    sound_fabric->send(route, bytes, urgent, receipt);
    if (counts)
        send_kept(route);
}

static bool start_deaf(struct weft_network *network, struct weft_opening *opening)
{
    bool started = sound_fabric->start(network, opening);
    opening->traits.descriptor = eventfd(0, EFD_CLOEXEC);
    return started;
}

/* With no name, it stays sound. */
static const struct weft_fabric *with_fault(const struct weft_fabric *fabric, const char *name)
{
    static struct weft_fabric faulty;
    if (!name)
        return fabric;
    for (size_t index = 0; index < weft_length_of(faults); index++)
        if (strcmp(name, faults[index].name) == 0)
            fault = &faults[index];
    REQUIRE(fault, "TEST_FAULT names no fault");
    sound_fabric = fabric;
    faulty = *fabric;
    if (fault->mishap == DEAFEN)
        faulty.start = start_deaf;
    else if (rank == 0)
        faulty.send = send_with_fault;
    return &faulty;
}
