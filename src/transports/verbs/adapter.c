#include "transports/verbs/adapter.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "transports/net/port.h"
#include "util/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>

struct weft_verbs_adapter weft_adapter;

static _Atomic uint64_t exposures; /* relaxed: a statistic */

void weft_adapter_open(void)
{
    struct weft_verbs_device *device = &weft_adapter.device;
    char why[1024];
    if (!weft_verbs_device_open(device, why, sizeof why))
        weft_fatal("rank %d needs verbs to reach its peers, but %s", weft_job.rank, why);
    if (device->port_attributes.max_msg_sz < WEFT_LARGEST_WRITE)
        weft_fatal("the largest message of %s has %u bytes, and Weft needs %d", device->name,
                   device->port_attributes.max_msg_sz, WEFT_LARGEST_WRITE);
    if (!(weft_adapter.domain = weft_ibv.alloc_pd(device->context)) ||
        !(weft_adapter.events = weft_ibv.create_comp_channel(device->context)) ||
        fcntl(weft_adapter.events->fd, F_SETFL, O_NONBLOCK) != 0)
        weft_fatal("rank %d cannot set up %s: %s", weft_job.rank, device->name, strerror(errno));
}

void weft_adapter_close(void)
{
    weft_ibv.destroy_comp_channel(weft_adapter.events);
    weft_ibv.dealloc_pd(weft_adapter.domain);
    weft_verbs_device_close(&weft_adapter.device);
}

struct ibv_mr *weft_adapter_register(void *start, size_t bytes, int access)
{
    struct ibv_mr *region = weft_ibv.reg_mr(weft_adapter.domain, start, bytes, access);
    struct rlimit limit;
    if (!region && errno == ENOMEM && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
        limit.rlim_cur != RLIM_INFINITY && weft_directory_claim_notice())
        dprintf(STDERR_FILENO,
                "weft: only %llu KiB of memory may be locked, so messages are copied through fewer "
                "buffers, which is slower; raise ulimit -l\n",
                (unsigned long long)limit.rlim_cur >> 10);
    return region;
}

struct weft_region weft_adapter_expose(void *start, size_t bytes, bool writable)
{
    struct ibv_mr *region = weft_adapter_register(
        start, bytes, writable ? IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE : 0);
    if (!region)
        return (struct weft_region){0};
    atomic_fetch_add_explicit(&exposures, 1, memory_order_relaxed);
    return (struct weft_region){region, region->rkey};
}

void weft_adapter_withdraw(struct weft_region region)
{
    weft_ibv.dereg_mr(region.handle);
}

uint64_t weft_adapter_exposures(void)
{
    return atomic_load_explicit(&exposures, memory_order_relaxed);
}

void weft_adapter_acknowledge_events(void)
{
    void *unused;
    for (struct ibv_cq *queue; weft_ibv.get_cq_event(weft_adapter.events, &queue, &unused) == 0;)
        weft_ibv.ack_cq_events(queue, 1);
}

void weft_adapter_fail(int process, const char *what, const char *why)
{
    if (weft_directory_all_signed_out())
        return;
    const struct weft_verbs_card *card = weft_directory_look_up(process);
    const struct weft_verbs_device *device = &weft_adapter.device;
    weft_network_fail(process, "(%s, %s) %s rank %d (%s): %s", device->name,
                      weft_verbs_location_text(&device->location).text, what, process,
                      card ? weft_verbs_location_text(&card->location).text : "not started", why);
}
