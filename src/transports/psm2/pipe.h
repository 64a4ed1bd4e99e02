/* The messages between this process and one peer. All of this runs inside the base port.
 *
 * A message is a frame, or a write to a receive that the peer has posted under a key. Its tag has
 * the key, which for a frame is the job's secret, and its number in the pipe. The library completes
 * them in any order, and they take effect by number: so a DONE waits for its write to land.
 *
 * A send that finds the library's buffers full waits for the peer to poll. So a pipe may be only a
 * window of messages ahead of what the peer has taken. Every frame says how many its sender has
 * taken, and a pipe whose window is half used asks to be told. */
#pragma once

#include "transports/net/packet.h"
#include "transports/net/sorter.h"
#include "transports/psm2/endpoint.h"

enum { WEFT_PSM2_ASKS = 1, WEFT_PSM2_ANSWERS = 2 /* it has no number, and needs no room */ };

struct weft_psm2_frame {
    uint32_t taken;
    uint32_t flags;
    char packet[]; /* or nothing */
};

/* What the library gives back with a completion. */
enum weft_psm2_role { WEFT_PSM2_SEND, WEFT_PSM2_RECEIVE, WEFT_PSM2_LANDING };

/* A send or a receive, with room for a frame. */
struct weft_psm2_operation {
    enum weft_psm2_role role;
    bool is_complete;
    struct weft_link link;
    struct weft_psm2_pipe *pipe;
    struct weft_receipt *receipt;
    alignas(uint64_t) char bytes[sizeof(struct weft_psm2_frame) + WEFT_PACKET_BYTES];
};

struct weft_psm2_pipe {
    struct weft_network *network;
    int process;
    psm2_epaddr_t address;
    uint32_t window;
    bool has_failed;

    /* Counts of messages, which wrap round. */
    uint32_t sent;
    uint32_t asked; /* those of which the peer has told, or will */
    uint32_t acknowledged;

    struct weft_link *sends; /* from the oldest that is not complete */
    struct weft_sorter sorter;
};

static inline psm2_mq_tag_t weft_psm2_tag(uint64_t key, uint32_t number)
{
    return (psm2_mq_tag_t){.tag = {(uint32_t)key, (uint32_t)(key >> 32), number}};
}

/* There is a pipe for each address that is not null. */
void weft_psm2_pipes_start(struct weft_network *network, const psm2_epaddr_t addresses[],
                           uint64_t secret);

/* Once the endpoint is closed. */
void weft_psm2_pipes_stop(void);

/* For each completion. A write that has landed comes with no frame. */
void weft_psm2_pipe_complete_send(struct weft_psm2_operation *operation, psm2_error_t error);
void weft_psm2_pipe_receive(const psm2_mq_status2_t *status, const struct weft_psm2_frame *frame);

/* As in struct weft_fabric. */
void weft_psm2_connect(struct weft_route *route);
void *weft_psm2_reserve(struct weft_route *route);
void weft_psm2_send(struct weft_route *route, size_t bytes, bool urgent,
                    struct weft_receipt *receipt);
void weft_psm2_write(struct weft_route *route, const struct iovec runs[], size_t count,
                     struct weft_region source, struct weft_target target);
bool weft_psm2_settle(struct weft_route *route);
