#include "transports/ofi/endpoint.h"

#include "launch/job.h"
#include "util/fatal.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/random.h>

enum { MOST_RECEIVES = 32, MOST_SENDS = 256, SLAB_OPERATIONS = 32, KEY_TRIES = 4 };

struct weft_ofi weft_ofi;

/* ---- Registered memory ---- */

struct region {
    struct weft_link link;
    struct fid_mr *registration; /* null if the provider needs none */
};

static bool has_mode(int mode)
{
    return weft_ofi.info->domain_attr->mr_mode & mode;
}

/* So that a stranger cannot guess it. */
static uint64_t draw_key(void)
{
    uint64_t key = 0;
    size_t bytes = weft_min(weft_ofi.info->domain_attr->mr_key_size, sizeof key);
    if (!has_mode(FI_MR_PROV_KEY) && getrandom(&key, bytes, 0) != (ssize_t)bytes)
        weft_fatal("cannot draw a random key: %s", strerror(errno));
    return key;
}

static struct fid_mr *register_memory(struct weft_ofi_endpoint *endpoint, void *start, size_t bytes,
                                      uint64_t access)
{
    struct fid_mr *registration = nullptr;
    int error = -FI_ENOKEY;
    for (int tries = 0; error == -FI_ENOKEY && tries < KEY_TRIES; tries++)
        error = fi_mr_reg(endpoint->domain, start, bytes, access, 0, draw_key(), 0, &registration,
                          nullptr);
    if (error)
        return nullptr;
    if (has_mode(FI_MR_ENDPOINT) && (fi_mr_bind(registration, &endpoint->endpoint->fid, 0) != 0 ||
                                     fi_mr_enable(registration) != 0)) {
        fi_close(&registration->fid);
        return nullptr;
    }
    return registration;
}

static struct region *open_region(struct weft_ofi_endpoint *endpoint, void *start, size_t bytes,
                                  uint64_t access)
{
    struct fid_mr *registration = nullptr;
    if ((access & FI_REMOTE_WRITE || has_mode(FI_MR_LOCAL)) &&
        !(registration = register_memory(endpoint, start, bytes, access)))
        return nullptr;
    struct region *region = weft_allocate(sizeof *region);
    region->registration = registration;
    weft_chain_append(&endpoint->regions, &region->link);
    return region;
}

static void close_region(struct weft_ofi_endpoint *endpoint, struct region *region)
{
    weft_chain_remove(&endpoint->regions, &region->link);
    if (region->registration)
        fi_close(&region->registration->fid);
    free(region);
}

static void *descriptor_of(const struct region *region)
{
    return region->registration ? fi_mr_desc(region->registration) : nullptr;
}

static struct weft_ofi_endpoint *base_endpoint(void)
{
    return weft_port_queues(&weft_ofi.network->ports[WEFT_BASE_PORT]);
}

struct weft_region weft_ofi_expose(void *start, size_t bytes, bool writable)
{
    struct region *region =
        open_region(base_endpoint(), start, bytes, writable ? FI_REMOTE_WRITE : FI_WRITE);
    if (!region || !writable)
        return (struct weft_region){.handle = region};
    return (struct weft_region){
        region,
        {has_mode(FI_MR_VIRT_ADDR) ? (uintptr_t)start : 0, fi_mr_key(region->registration)}};
}

void weft_ofi_withdraw(struct weft_region region)
{
    close_region(base_endpoint(), region.handle);
}

void *weft_ofi_descriptor_of(struct weft_region region)
{
    return descriptor_of(region.handle);
}

/* ---- Operations ---- */

struct weft_ofi_slab {
    struct weft_ofi_slab *next;
    struct weft_ofi_operation operations[SLAB_OPERATIONS];
    char buffers[];
};

static size_t frame_bytes(void)
{
    return weft_ofi.payload + WEFT_FRAME_OVERHEAD;
}

/* Not zeroed, so that short frames touch little of it. */
static bool add_slab(struct weft_ofi_endpoint *endpoint)
{
    size_t bytes = SLAB_OPERATIONS * frame_bytes();
    struct weft_ofi_slab *slab = weft_allocate(sizeof *slab + bytes);
    slab->next = endpoint->slabs;
    endpoint->slabs = slab;
    struct region *region =
        open_region(endpoint, slab->buffers, bytes, FI_SEND | FI_RECV | FI_WRITE);
    for (size_t index = 0; region && index < SLAB_OPERATIONS; index++) {
        slab->operations[index] =
            (struct weft_ofi_operation){.bytes = slab->buffers + index * frame_bytes(),
                                        .own_descriptor = descriptor_of(region)};
        weft_ofi_operation_release(endpoint, &slab->operations[index]);
    }
    return region;
}

struct weft_ofi_operation *weft_ofi_operation_take(struct weft_ofi_endpoint *endpoint)
{
    if (!endpoint->spare_operations && !add_slab(endpoint))
        weft_fatal("rank %d cannot register buffers with libfabric (see ulimit -l)", weft_job.rank);
    struct weft_ofi_operation *operation = weft_ofi_operation_at(endpoint->spare_operations);
    weft_chain_remove(&endpoint->spare_operations, &operation->link);
    return operation;
}

void weft_ofi_post_receives(struct weft_ofi_endpoint *endpoint)
{
    while (endpoint->unposted_receives) {
        struct weft_ofi_operation *operation = weft_ofi_operation_at(endpoint->unposted_receives);
        ssize_t error = fi_recv(endpoint->endpoint, operation->bytes, frame_bytes(),
                                operation->own_descriptor, FI_ADDR_UNSPEC, &operation->context);
        if (error == -FI_EAGAIN)
            return;
        if (error)
            weft_fatal("rank %d cannot receive from libfabric: %s", weft_job.rank,
                       weft_fi.strerror((int)-error));
        weft_chain_remove(&endpoint->unposted_receives, &operation->link);
    }
}

/* ---- Opening and closing ---- */

static int watch(struct fid_cq *completions)
{
    int descriptor, error = fi_control(&completions->fid, FI_GETWAIT, &descriptor);
    if (error)
        return error;
    struct epoll_event event = {.events = EPOLLIN};
    return epoll_ctl(weft_ofi.events, EPOLL_CTL_ADD, descriptor, &event) == 0 ? 0 : -errno;
}

static void close_handle(struct fid *handle)
{
    if (handle)
        fi_close(handle);
}

/* The TCP providers of libfabric 1 do nothing in fi_trywait(), so their descriptor would stay
 * readable. A wait on a set does what that should. */
static bool needs_wait_set(void)
{
    return weft_ofi.provider->is_one_stream && FI_MAJOR(weft_fi.version()) == 1;
}

bool weft_ofi_endpoint_may_sleep(struct weft_ofi_endpoint *endpoint)
{
    if (endpoint->wait_set)
        return fi_wait(endpoint->wait_set, 0) == -FI_ETIMEDOUT;
    return fi_trywait(endpoint->fabric, &(struct fid *){&endpoint->completions->fid}, 1) == 0;
}

/* The first endpoint finds out whether the provider can wake a sleeper. */
static int open_completions(struct weft_ofi_endpoint *endpoint)
{
    struct fi_cq_attr attributes = {.size = 2 * (size_t)(MOST_RECEIVES + MOST_SENDS),
                                    .format = FI_CQ_FORMAT_DATA};
    if (weft_ofi.events >= 0) {
        if (needs_wait_set())
            fi_wait_open(endpoint->fabric, &(struct fi_wait_attr){.wait_obj = FI_WAIT_FD},
                         &endpoint->wait_set);
        attributes.wait_set = endpoint->wait_set;
        attributes.wait_obj = endpoint->wait_set ? FI_WAIT_SET : FI_WAIT_FD;
        int error = fi_cq_open(endpoint->domain, &attributes, &endpoint->completions, nullptr);
        if (error)
            endpoint->completions = nullptr;
        if ((!error && !(error = watch(endpoint->completions))) || base_endpoint())
            return error;
        close_handle((struct fid *)endpoint->completions);
        close(weft_ofi.events);
        weft_ofi.events = -1;
    }
    endpoint->completions = nullptr;
    attributes.wait_obj = FI_WAIT_NONE;
    return fi_cq_open(endpoint->domain, &attributes, &endpoint->completions, nullptr);
}

/* Returns the call that failed, or null. */
static const char *open_parts(struct weft_ofi_endpoint *e, int *error)
{
    struct fi_info *info = weft_ofi.info;
    struct fi_av_attr table = {.type = info->domain_attr->av_type, .count = (size_t)weft_job.size};
    size_t address_bytes = sizeof e->address;
    if ((*error = weft_fi.fabric(info->fabric_attr, &e->fabric, nullptr)))
        return "fi_fabric";
    if ((*error = fi_domain(e->fabric, info, &e->domain, nullptr)))
        return "fi_domain";
    if ((*error = fi_av_open(e->domain, &table, &e->addresses, nullptr)))
        return "fi_av_open";
    if ((*error = open_completions(e)))
        return "fi_cq_open";
    if ((*error = fi_endpoint(e->domain, info, &e->endpoint, nullptr)))
        return "fi_endpoint";
    if ((*error = fi_ep_bind(e->endpoint, &e->addresses->fid, 0)) ||
        (*error = fi_ep_bind(e->endpoint, &e->completions->fid, FI_TRANSMIT | FI_RECV)))
        return "fi_ep_bind";
    if ((*error = fi_enable(e->endpoint)))
        return "fi_enable";
    if ((*error = fi_getname(&e->endpoint->fid, e->address, &address_bytes)))
        return "fi_getname";
    *error = -FI_ENOMEM;
    return add_slab(e) ? nullptr : "fi_mr_reg";
}

struct weft_ofi_endpoint *weft_ofi_endpoint_open(char *why, size_t why_bytes)
{
    struct weft_ofi_endpoint *endpoint = weft_allocate_lines(sizeof *endpoint);
    int error;
    const char *call = open_parts(endpoint, &error);
    if (call) {
        snprintf(why, why_bytes, "libfabric's %s provider cannot open %s: %s says '%s'",
                 weft_ofi.provider->name, weft_ofi.info->domain_attr->name, call,
                 weft_fi.strerror(-error));
        weft_ofi_endpoint_close(endpoint);
        return nullptr;
    }
    endpoint->sends_left = weft_min(weft_ofi.info->tx_attr->size, MOST_SENDS);
    for (size_t count = weft_min(weft_ofi.info->rx_attr->size, MOST_RECEIVES); count > 0; count--) {
        struct weft_ofi_operation *operation = weft_ofi_operation_take(endpoint);
        operation->kind = WEFT_OFI_RECEIVE;
        weft_chain_append(&endpoint->unposted_receives, &operation->link);
    }
    weft_ofi_post_receives(endpoint);
    return endpoint;
}

static void close_regions(struct weft_ofi_endpoint *endpoint)
{
    weft_chain_for_each(link, endpoint->regions)
        close_region(endpoint, weft_container_of(link, struct region, link));
}

/* A region that is bound to the endpoint must go before it. Any other may be in use until then. */
void weft_ofi_endpoint_halt(struct weft_ofi_endpoint *endpoint)
{
    if (has_mode(FI_MR_ENDPOINT))
        close_regions(endpoint);
    close_handle((struct fid *)endpoint->endpoint);
    endpoint->endpoint = nullptr;
    close_regions(endpoint);
}

void weft_ofi_endpoint_close(struct weft_ofi_endpoint *endpoint)
{
    weft_ofi_endpoint_halt(endpoint);
    close_handle((struct fid *)endpoint->completions);
    close_handle((struct fid *)endpoint->wait_set);
    close_handle((struct fid *)endpoint->addresses);
    close_handle((struct fid *)endpoint->domain);
    close_handle((struct fid *)endpoint->fabric);
    for (struct weft_ofi_slab *slab = endpoint->slabs, *next; slab; slab = next) {
        next = slab->next;
        free(slab);
    }
    free(endpoint);
}
