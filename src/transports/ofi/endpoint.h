/* A port's queues: an endpoint with a fabric and a domain of its own, so that the provider needs no
 * lock. All but `armed` belongs to whoever is inside the port. */
#pragma once

#include "transports/ofi/frame.h"
#include "transports/ofi/provider.h"

enum { WEFT_OFI_MOST_RUNS = 4 };

/* Constant while the fabric runs, but for the atomic fields. */
extern struct weft_ofi {
    struct weft_network *network;
    const struct weft_ofi_provider *provider;
    struct fi_info *info;
    uint64_t secret;
    size_t payload; /* of a packet */
    int events;     /* an epoll set of the endpoints' descriptors, or -1 if they have none */

    /* Relaxed: they publish nothing. */
    _Atomic int endpoints_left;
    _Atomic int pipes_refused; /* that must try again, with no event to say when */
} weft_ofi;

/* One send, write or receive, and its buffer. */
struct weft_ofi_operation {
    struct fi_context2 context; /* the provider's */
    struct weft_link link;
    enum { WEFT_OFI_SEND, WEFT_OFI_WRITE, WEFT_OFI_RECEIVE } kind;
    struct weft_ofi_pipe *pipe;
    struct weft_receipt *receipt;
    char *bytes; /* room for a frame */
    void *own_descriptor;
    bool is_sealed;
    uint64_t seal;

    /* A provider may read these until the operation completes. */
    size_t run_count;
    struct iovec runs[WEFT_OFI_MOST_RUNS];
    void *descriptors[WEFT_OFI_MOST_RUNS];
    struct fi_rma_iov target;
};

struct weft_ofi_endpoint {
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *completions;
    struct fid_wait *wait_set; /* or null */
    struct fid_ep *endpoint;
    char address[WEFT_ADDRESS_BYTES];
    _Atomic bool armed;

    size_t sends_left; /* that the provider may still be given */
    struct weft_link *spare_operations;
    struct weft_link *unposted_receives;
    struct weft_link *regions;
    struct weft_ofi_slab *slabs;
    struct weft_link *pipes, *blocked_pipes;

    struct weft_ofi_counts {
        uint64_t packets, writes, dropped;
    } counts;
};

/* Null if it cannot, with the reason in `why`. */
struct weft_ofi_endpoint *weft_ofi_endpoint_open(char *why, size_t why_bytes);

/* The provider touches no memory of Weft's or the program's after this. It may be called again. */
void weft_ofi_endpoint_halt(struct weft_ofi_endpoint *endpoint);
void weft_ofi_endpoint_close(struct weft_ofi_endpoint *endpoint);

/* If so, its descriptor tells of all that follows this call. */
bool weft_ofi_endpoint_may_sleep(struct weft_ofi_endpoint *endpoint);

struct weft_ofi_operation *weft_ofi_operation_take(struct weft_ofi_endpoint *endpoint);

static inline struct weft_ofi_operation *weft_ofi_operation_at(struct weft_link *link)
{
    return weft_container_of(link, struct weft_ofi_operation, link);
}

static inline void weft_ofi_operation_release(struct weft_ofi_endpoint *endpoint,
                                              struct weft_ofi_operation *operation)
{
    /* In front, since it is in the cache. */
    weft_chain_append(&endpoint->spare_operations, &operation->link);
    endpoint->spare_operations = &operation->link;
}

/* Posts as many of `unposted_receives` as the provider takes. */
void weft_ofi_post_receives(struct weft_ofi_endpoint *endpoint);

/* As in struct weft_fabric. */
struct weft_region weft_ofi_expose(void *start, size_t bytes, bool writable);
void weft_ofi_withdraw(struct weft_region region);

void *weft_ofi_descriptor_of(struct weft_region region);
