#include "transports/verbs/adapter.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "transports/net/port.h"
#include "util/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

struct weft_verbs_adapter weft_adapter;

/* Relaxed: they publish nothing. */
static _Atomic uint64_t exposures;
static _Atomic size_t registered_bytes;

static rlim_t lock_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_MEMLOCK, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static bool may_pass_lock_limit(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    return syscall(SYS_capget, &header, sets) == 0 && sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK);
}

const struct weft_verbs_card *weft_adapter_card_of(int process)
{
    return (const struct weft_verbs_card *)weft_network_card(weft_adapter.network, process)
        ->address;
}

bool weft_adapter_open(char why[WEFT_WHY_BYTES])
{
    struct weft_verbs_device *device = &weft_adapter.device;
    weft_adapter.budget = (may_pass_lock_limit() ? RLIM_INFINITY : lock_limit()) / 2;
    if (!weft_verbs_device_open(device, why, WEFT_WHY_BYTES))
        return false;
    if (device->port_attributes.max_msg_sz < WEFT_LARGEST_WRITE) {
        snprintf(why, WEFT_WHY_BYTES, "the largest message of %s has %u bytes, and Weft needs %d",
                 device->name, device->port_attributes.max_msg_sz, WEFT_LARGEST_WRITE);
        weft_verbs_device_close(device);
        return false;
    }
    if (!(weft_adapter.domain = weft_ibv.alloc_pd(device->context)) ||
        !(weft_adapter.events = weft_ibv.create_comp_channel(device->context)) ||
        fcntl(weft_adapter.events->fd, F_SETFL, O_NONBLOCK) != 0)
        weft_fatal("rank %d cannot set up %s: %s", weft_job.rank, device->name, strerror(errno));
    return true;
}

void weft_adapter_close(void)
{
    weft_ibv.destroy_comp_channel(weft_adapter.events);
    weft_ibv.dealloc_pd(weft_adapter.domain);
    weft_verbs_device_close(&weft_adapter.device);
}

static struct ibv_mr *register_memory(void *start, size_t bytes, int access)
{
    size_t total =
        atomic_fetch_add_explicit(&registered_bytes, bytes, memory_order_relaxed) + bytes;
    errno = ENOMEM;
    struct ibv_mr *region = total <= weft_adapter.budget
                                ? weft_ibv.reg_mr(weft_adapter.domain, start, bytes, access)
                                : nullptr;
    if (region)
        return region;
    atomic_fetch_sub_explicit(&registered_bytes, bytes, memory_order_relaxed);
    if (errno == ENOMEM && lock_limit() != RLIM_INFINITY &&
        weft_directory_state(WEFT_TOPIC_LOCK_LIMIT, ""))
        dprintf(
            STDERR_FILENO,
            "weft: only %llu KiB of memory may be locked, so some messages are copied, which is "
            "slower; raise ulimit -l\n",
            (unsigned long long)lock_limit() >> 10);
    return nullptr;
}

static void deregister(struct ibv_mr *region)
{
    atomic_fetch_sub_explicit(&registered_bytes, region->length, memory_order_relaxed);
    weft_ibv.dereg_mr(region);
}

struct ibv_mr *weft_adapter_allocate(size_t bytes)
{
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return nullptr;
    madvise(memory, bytes, MADV_DONTFORK);
    struct ibv_mr *region = register_memory(memory, bytes, IBV_ACCESS_LOCAL_WRITE);
    if (!region)
        munmap(memory, bytes);
    return region;
}

void weft_adapter_free(struct ibv_mr *region)
{
    struct iovec memory = {region->addr, region->length};
    deregister(region);
    munmap(memory.iov_base, memory.iov_len);
}

struct weft_region weft_adapter_expose(void *start, size_t bytes, bool writable)
{
    struct ibv_mr *region = register_memory(
        start, bytes, writable ? IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE : 0);
    if (!region)
        return (struct weft_region){};
    atomic_fetch_add_explicit(&exposures, 1, memory_order_relaxed);
    return (struct weft_region){region, {(uintptr_t)start, region->rkey}};
}

void weft_adapter_withdraw(struct weft_region region)
{
    deregister(region.handle);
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
